#include "unit.h"

#include <string.h>

#include "base/buf.h"
#include "base/strv.h"
#include "base/text.h"
#include "engine/report_owners.h"

enum {
    STEPS_MAX = 3
};

/* Step N is shard N, and also the job `test`, `gpu` or `mpi`. */
struct row {
    const char *title;
    struct {
        double started, ended;
        const char *found; /* "NAME@STAMP ...", where a .json file is a metric's */
    } steps[STEPS_MAX];
    /* For each file: Own, Another's, counted Here, counted Elsewhere, or in Doubt */
    const char *expected;
};

static const struct row rows[] = {
    {"alone", {{0, 9, "a@1 b@2"}}, "OO"},
    {"nothing found", {{0, 9, ""}, {0, 9, ""}}, "|"},
    {"different paths", {{0, 9, "1@1"}, {0, 9, "0@2"}}, "O|O"},
    {"named from 0", {{0, 9, "0@1 1@2"}, {0, 9, "0@1 1@2"}}, "OA|AO"},
    {"named from 1", {{0, 9, "p01@1 p02@2"}, {0, 9, "p01@1 p02@2"}}, "OA|AO"},
    {"one wrote none", {{0, 9, "0-a@1 0-b@2"}, {0, 9, "0-a@1 0-b@2"}}, "OO|AA"},
    {"a sibling's file, half written", {{0, 9, "0@2"}, {0, 5, "0@1"}}, "O|A"},
    {"10 is neither 1 nor 0", {{0, 9, "10@1"}, {0, 9, "10@1"}}, "D|D"},
    {"named after jobs",
     {{0, 9, ""}, {0, 9, "GPU-a@1 gpu-b@2"}, {0, 9, "GPU-a@1 gpu-b@2"}},
     "|OO|AA"},
    {"test is no name", {{0, 9, "TEST-a@1 b_test@2"}, {0, 9, "TEST-a@1 b_test@2"}}, "HE|EH"},
    {"a file for each", {{0, 9, "a@1 b@2"}, {0, 9, "a@1 b@2"}}, "HE|EH"},
    {"one must give way", {{0, 9, "a@1 b@2"}, {0, 5, "a@1"}, {6, 9, "b@2 c@3"}}, "EH|H|EO"},
    {"the later has its own", {{0, 5, "a@1"}, {0, 9, "a@1 b@2"}}, "H|EO"},
    {"too few", {{0, 9, "a@1 b@2"}, {0, 9, "a@1 b@2"}, {0, 9, "a@1 b@2"}}, "DD|DD|DD"},
    {"doubt stays with rivals", {{0, 5, "a@1"}, {0, 5, "a@1"}, {0, 9, "a@1 b@2"}}, "D|D|EO"},
    {"metrics are not dealt", {{0, 9, "a.json@1 b.json@2"}, {0, 9, "a.json@1 b.json@2"}}, "DD|DD"},
    {"one path, written twice", {{0, 5, "a@1"}, {0, 9, "a@2"}}, "O|O"},
    {"rewritten by a later one", {{0, 5, "a@1 b@2"}, {0, 9, "b@3"}}, "OE|O"},
    {"in turn, under a name that fits one", {{0, 5, "part1@1"}, {5.2, 9, "part1@2"}}, "O|O"},
    {"in turn, nothing is rewritten", {{0, 5, "a@1 b@2"}, {5.2, 9, "b@3"}}, "OO|O"},
    {"whole seconds", {{0, 5, "part1@1"}, {5, 9, "part1@2"}}, "A|O"},
    {"one version, whatever the clocks say", {{0, 5, "a@1"}, {60, 69, "a@1"}}, "D|D"},
};

static void add_files(struct finder *finder, const char *found, struct strv *texts)
{
    size_t first = texts->count;

    strv_split(texts, found, " @");
    for (size_t i = first; i < texts->count; i += 2)
        *VEC_PUSH(&finder->files) = (struct found_file){
            .path = texts->items[i],
            .stamp = texts->items[i + 1],
            .is_metric = text_ends(texts->items[i], ".json"),
        };
}

static char *decide(const struct row *row)
{
    static char *const numbers[] = {"0", "1", "2", "3"};
    static char *const jobs[] = {"test", "gpu", "mpi"};
    static const char letters[] = {[FILE_OWN] = 'O',
                                   [FILE_ANOTHERS] = 'A',
                                   [FILE_COUNTED_HERE] = 'H',
                                   [FILE_COUNTED_ELSEWHERE] = 'E',
                                   [FILE_IN_DOUBT] = 'D'};
    struct finder finders[STEPS_MAX], *pointers[STEPS_MAX];
    AUTO(strv) struct strv texts = {0};
    struct buf outcome = {0};
    size_t count = 0;

    for (; count < STEPS_MAX && row->steps[count].found; count++) {
        finders[count] = (struct finder){
            .job = count,
            .words = {[WORD_SHARD] = numbers[count],
                      [WORD_SHARD_FROM_ONE] = numbers[count + 1],
                      [WORD_JOB] = jobs[count]},
            .started = row->steps[count].started,
            .ended = row->steps[count].ended,
        };
        pointers[count] = &finders[count];
        add_files(&finders[count], row->steps[count].found, &texts);
    }
    report_owners_decide(pointers, count);
    for (size_t i = 0; i < count; i++) {
        buf_puts(&outcome, i ? "|" : "");
        VEC_EACH (file, &finders[i].files)
            buf_putc(&outcome, letters[file->ownership]);
        free(finders[i].files.items);
    }
    return buf_take(&outcome);
}

TEST(each_file_goes_to_the_step_that_can_have_written_it)
{
    int wrong = 0;

    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        AUTO_FREE char *outcome = decide(row);

        if (!text_same(outcome, row->expected)) {
            print_error("%s: %s, and not %s\n", row->title, outcome, row->expected);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

UNIT_TESTS(report_owners, cmocka_unit_test(each_file_goes_to_the_step_that_can_have_written_it))
