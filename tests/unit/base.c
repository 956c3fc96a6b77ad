#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/process.h"
#include "base/quote.h"
#include "base/text.h"
#include "result/job_key.h"
#include "result/result.h"
#include "result/run_verdict.h"
#include "unit.h"

static char *random_bytes(uint64_t *seed)
{
    static const char awkward[] = "'\"\\$`!*?[]{}~#%&;|<>()= \t\r\n-a";
    struct buf word = {0};

    for (unsigned length = unit_random(seed, 12); length; length--)
        buf_putc(&word, unit_random(seed, 4) ? awkward[unit_random(seed, sizeof(awkward) - 1)]
                                             : (char)(1 + unit_random(seed, 255)));
    return buf_take(&word);
}

TEST(bash_reads_any_quoted_word_back_unchanged)
{
    AUTO(process) struct process bash = {0};
    AUTO(buf) struct buf script = {0};
    AUTO(buf) struct buf expected = {0};
    uint64_t seed = 1;

    buf_puts(&script, "printf '%s\\0'");
    for (int i = 0; i < 5000; i++) {
        AUTO_FREE char *word = random_bytes(&seed);

        buf_putc(&script, ' ');
        quote_word(&script, word);
        buf_add(&expected, word, strlen(word) + 1);
    }
    assert_null(strstr(script.data, "\r\n"));
    unit_write("script", script.data);
    strv_push_all(&bash.argv, "bash", "script", NULL);
    assert_int_equal(process_check(&bash, NULL), 0);
    assert_int_equal(bash.output.length, expected.length);
    assert_memory_equal(bash.output.data, expected.data, expected.length);
}

TEST(any_bytes_survive_the_private_form_and_are_mended_in_the_public_one)
{
    uint64_t seed = 2;

    for (int i = 0; i < 2000; i++) {
        AUTO(origin) struct origin origin = {.name = random_bytes(&seed), .pull_request = i - 1};
        AUTO(origin) struct origin read = {0};
        AUTO_FREE char *exact = shape_format(&origin_shape, &origin, SHAPE_PRIVATE);
        AUTO_FREE char *shown = shape_format(&origin_shape, &origin, SHAPE_PUBLIC);
        AUTO_FREE char *mended = text_utf8(origin.name, strlen(origin.name));

        assert_int_equal(shape_parse(&origin_shape, &read, exact, NULL), 0);
        assert_string_equal(read.name, origin.name);
        assert_int_equal(read.pull_request, i - 1);
        assert_int_equal(shape_parse(&origin_shape, &read, shown, NULL), 0);
        assert_string_equal(read.name, mended);
    }
}

TEST(a_duration_is_the_sum_of_its_parts)
{
    uint64_t seed = 3;

    for (int i = 0; i < 2000; i++) {
        static const long lengths[] = {86400, 3600, 60, 1};
        AUTO(buf) struct buf text = {0};
        long expected = 0;
        long seconds = -1;

        for (size_t unit = 0; unit < 4; unit++) {
            long count = unit_random(&seed, 500);

            if (unit_random(&seed, 2))
                continue;
            buf_printf(&text, "%ld%c", count, "dhms"[unit]);
            expected += count * lengths[unit];
        }
        assert_int_equal(duration_parse(buf_text(&text), &seconds, NULL), text.length ? 0 : -1);
        assert_int_equal(seconds, text.length ? expected : -1);
    }
}

TEST(what_is_no_duration_is_refused)
{
    static const char *const bad[] = {
        "20", "m", "-1s", "1.5h", "1 h", "1m1h", "1s1s", "1w", "99999999999999999999d"};
    long seconds;

    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(duration_parse(bad[i], &seconds, NULL), -1);
}

TEST(times_are_read_with_any_zone)
{
    AUTO_FREE char *text = clock_format(clock_parse("2026-12-25T13:42:10.5+02:00"));

    assert_string_equal(text, "2026-12-25T11:42:10Z");
    assert_true(isnan(clock_parse("2026-12-25")));
}

TEST(a_line_has_no_controls_and_is_cut_between_characters)
{
    AUTO_FREE char *line = text_inert("a\n\033[1m\xc2\x9b##[x]", 100);
    AUTO_FREE char *cut = text_line("ééééé", 8);

    assert_string_equal(line, "a  [1m  # [x]");
    assert_string_equal(cut, "éé...");
}

TEST(only_the_first_claim_wins)
{
    AUTO(buf) struct buf text = {0};

    assert_int_equal(file_claim("claim", "first", NULL), 1);
    assert_int_equal(file_claim("claim", "second", NULL), 0);
    assert_int_equal(file_read("claim", 5, &text, NULL), 0);
    assert_string_equal(text.data, "first");
    assert_int_equal(file_read("claim", 4, &text, NULL), -1);
}

TEST(a_program_is_given_up_on_but_its_children_are_not_waited_for)
{
    AUTO(process) struct process slow = {.timeout = 0.05};
    AUTO(process) struct process parent = {.timeout = 60};
    struct error why;

    strv_push_all(&slow.argv, "sleep", "1000", NULL);
    assert_int_equal(process_run(&slow, &why), -1);
    assert_int_equal(why.kind, ERROR_TIMEOUT);
    strv_push_all(&parent.argv, "bash", "-c", "while sleep 0.1; do echo >&2; done & exit 3", NULL);
    assert_int_equal(process_run(&parent, NULL), 0);
    assert_int_equal(parent.status, 3);
}

TEST(a_process_is_known_by_more_than_its_pid)
{
    AUTO_FREE char *own = process_identity();
    AUTO_FREE char *earlier = xasprintf("%s0", own);
    AUTO_FREE char *foreign = xasprintf("other-%s", own);

    assert_int_equal(process_liveness(own), PROCESS_ALIVE);
    assert_int_equal(process_liveness(earlier), PROCESS_GONE);
    assert_int_equal(process_liveness(foreign), PROCESS_ELSEWHERE);
}

static enum verdict verdict_of(enum verdict first, enum verdict second, long *exit_code)
{
    AUTO(result) struct result result = {0};
    enum verdict verdicts[] = {first, second};

    for (int i = 0; i < 2; i++)
        *VEC_PUSH(&result.jobs) = (struct job_result){.name = xstrdup("job"),
                                                      .reason = xstrdup("why"),
                                                      .state = STATE_FINISHED,
                                                      .verdict = verdicts[i],
                                                      .exit_code = 10 + i};
    result_conclude(&result);
    *exit_code = result.exit_code;
    return result.verdict;
}

TEST(the_highest_ranking_verdict_of_the_first_such_job_is_the_runs)
{
    static const enum verdict rank[] = {VERDICT_FAILED,    VERDICT_OUT_OF_MEMORY,  VERDICT_TIMEOUT,
                                        VERDICT_CANCELLED, VERDICT_INFRASTRUCTURE, VERDICT_PASSED};
    long code;

    for (size_t a = 0; a + 1 < COUNT_OF(rank); a++) {
        for (size_t b = 0; b < COUNT_OF(rank); b++) {
            assert_int_equal(verdict_of(rank[a], rank[b], &code), rank[a <= b ? a : b]);
            assert_int_equal(code, a <= b ? 10 : 11);
        }
    }
}

TEST(each_byte_of_an_escape_sequence_is_told_from_text)
{
    /* A letter for each part, in the order of enum escape_part. */
    static const char letters[] = ".E[nmFoO";
    static const char *const cases[][2] = {
        {"a\033[1;31mb", ".E[nnnnF."}, {"\033[?25lx", "E[mnnF."},
        {"\033(Bx", "EoO."},           {"\033cx", "EO."},
        {"\033[1\n2m", "E[n..."},      {"\033[1\033[m", "E[nE[F"},
        {"\033\303\251[m", "E...."},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(buf) struct buf parts = {0};
        enum escape_part part = ESCAPE_TEXT;

        for (const char *at = cases[i][0]; *at; at++) {
            part = escape_next(part, (unsigned char)*at);
            buf_putc(&parts, letters[part]);
        }
        assert_string_equal(buf_text(&parts), cases[i][1]);
    }
}

TEST(a_link_at_a_users_path_is_kept_replaced_or_written_through_as_asked)
{
    static const struct {
        enum export_mode mode;
        int written;
        bool still_link;
        const char *content;
    } cases[] = {
        {EXPORT_NEW, 0, true, "older"},
        {EXPORT_REPLACE, 1, false, "new"},
        {EXPORT_THROUGH, 1, true, "new"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(buf) struct buf content = {0};

        unit_write("target", "older");
        assert_int_equal(symlink("target", "link"), 0);
        assert_int_equal(file_export_text("link", cases[i].mode, "new", NULL), cases[i].written);
        AUTO_FREE char *target = file_link_text("link");
        assert_int_equal(target != NULL, cases[i].still_link);
        assert_int_equal(file_read("link", 100, &content, NULL), 0);
        assert_string_equal(buf_text(&content), cases[i].content);
        assert_int_equal(unlink("link"), 0);
    }
}

TEST(each_part_of_the_key_tells_jobs_apart_and_nothing_else_does)
{
    static const struct {
        struct origin origin;
        const char *mode;
        struct job_result job;
        bool same;
    } cases[] = {
        {.origin = {.repository = "x"}},
        {.origin = {.folder = "x"}},
        {.origin = {.sandbox = true}},
        {.origin = {.name = "x"}},
        {.mode = "x"},
        {.job = {.name = "x"}},
        {.job = {.target = "x"}},
        {.job = {.gpu = {.model = "x"}}},
        {.origin = {.commit = "x", .branch = "x", .uncommitted = true}, .same = true},
    };
    const struct origin origin = {0};
    const struct job_result job = {0};
    AUTO_FREE char *plain = job_key_text(job_key_of(&origin, NULL, &job));

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *key =
            job_key_text(job_key_of(&cases[i].origin, cases[i].mode, &cases[i].job));

        assert_int_equal(text_same(key, plain), cases[i].same);
    }
}

UNIT_TESTS(base, cmocka_unit_test(bash_reads_any_quoted_word_back_unchanged),
           cmocka_unit_test(any_bytes_survive_the_private_form_and_are_mended_in_the_public_one),
           cmocka_unit_test(a_duration_is_the_sum_of_its_parts),
           cmocka_unit_test(what_is_no_duration_is_refused),
           cmocka_unit_test(times_are_read_with_any_zone),
           cmocka_unit_test(a_line_has_no_controls_and_is_cut_between_characters),
           cmocka_unit_test(only_the_first_claim_wins),
           cmocka_unit_test(a_program_is_given_up_on_but_its_children_are_not_waited_for),
           cmocka_unit_test(a_process_is_known_by_more_than_its_pid),
           cmocka_unit_test(the_highest_ranking_verdict_of_the_first_such_job_is_the_runs),
           cmocka_unit_test(each_byte_of_an_escape_sequence_is_told_from_text),
           cmocka_unit_test(a_link_at_a_users_path_is_kept_replaced_or_written_through_as_asked),
           cmocka_unit_test(each_part_of_the_key_tells_jobs_apart_and_nothing_else_does))
