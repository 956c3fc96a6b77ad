#include "report/run_page.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "report/page_logs.h"
#include "sample.h"
#include "store/attempt.h"
#include "store/evidence.h"
#include "store/history.h"
#include "unit.h"

/* The browser's tests ask for the pages by naming a folder. */
static char *page_of(const struct run *run, const struct result *result, const char *name)
{
    AUTO_FREE char *path = path_join(text_or(getenv("SLURM_CI_TEST_PAGES"), "."), name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    struct buf text = {0};

    assert_int_equal(run_page_write(run, result, fd), 0);
    assert_int_equal(file_read(path, 1 << 26, &text, NULL), 0);
    return buf_take(&text);
}

static void write_tests(const struct run *run, size_t job, const char *status, const char *output)
{
    AUTO(buf) struct buf lines = {0};

    for (int i = 0; i < 100; i++)
        buf_printf(&lines, "{\"name\":\"case_%zu_%d\",\"status\":\"%s\",\"output\":\"%s\"}\n", job,
                   i, status, output);
    sample_evidence(evidence_tests(run, job), lines.data);
}

TEST(fifty_thousand_tests_are_all_listed_while_their_output_is_bounded)
{
    AUTO_FREE char *output = memset(xcalloc(4097, 1), 'x', 4096);
    AUTO(result) struct result result = {0};
    AUTO(run) struct run run = {0};

    sample_run(&run, "large");
    sample_shards(&result, 500, 20);
    for (size_t i = 0; i < 500; i++)
        write_tests(&run, i, i % 20 == 19 ? "failed" : "passed", i % 20 == 19 ? output : "");
    AUTO_FREE char *page = page_of(&run, &result, "large.html");
    size_t length = strlen(page);
    size_t tests = 0;
    for (size_t at = 0; at + 6 < length; at++)
        tests += page[at] == '\n' && memcmp(page + at, "\ntest ", 6) == 0;
    assert_int_equal(tests, 50000);
    assert_in_range(length, 4 << 20, 9 << 20);
}

static void write_log(const struct run *run, size_t job, int lines)
{
    AUTO(buf) struct buf log = {0};

    for (int line = 1; line <= lines; line++)
        buf_printf(&log, "line %d of job %zu %80s\n", line, job, ".");
    assert_int_equal(attempt_make_copy(run, job, 1, NULL), 0);
    sample_evidence(evidence_step_log(run, job, 0), log.data);
}

TEST(the_logs_of_hundreds_of_jobs_share_a_size_and_a_huge_one_keeps_its_cause)
{
    AUTO(result) struct result result = {0};
    AUTO(run) struct run run = {0};

    sample_run(&run, "logs");
    sample_shards(&result, 300, 100);
    result.jobs.items[99].cause = (struct cause){xstrdup("test"), 100000, xstrdup("the cause")};
    for (size_t i = 0; i < 300; i++)
        write_log(&run, i, i == 99 ? 200000 : i == 0 ? 10 : 300);
    AUTO_FREE char *page = page_of(&run, &result, "logs.html");
    long budget = PAGE_RED_LOG_BYTES + PAGE_OTHER_LOG_BYTES;
    assert_in_range(strlen(page), budget, budget + (1 << 20));
    assert_non_null(strstr(page, "line 5 of job 0 "));
    assert_non_null(strstr(page, "line 150 of job 199 "));
    assert_null(strstr(page, "line 150 of job 198 "));
    assert_non_null(strstr(page, "line 300 of job 198 "));
    assert_non_null(strstr(page, "line 100000 of job 99 "));
    assert_null(strstr(page, "line 50000 of job 99 "));
}

TEST(a_forged_list_of_tests_stays_inside_its_records)
{
    AUTO(result) struct result result = {0};
    AUTO(run) struct run run = {0};

    sample_run(&run, "forged");
    sample_shards(&result, 1, 1);
    sample_evidence(evidence_tests(&run, 0), "</script><!--\n{}\rheading {}\nnull\n");
    AUTO_FREE char *page = page_of(&run, &result, "forged.html");
    assert_contains(page, "\ntest \\u003c/script>\\u003c!--\ntest {}heading {}\n");
    assert_int_equal(sample_count(page, "</script>"), 2);
}

TEST(a_metric_comes_with_its_past_on_the_default_branch)
{
    static const char *const origins[] = {"'default_branch':true", "'branch':'other'",
                                          "'pull_request':3", "'pull_request':4"};
    AUTO(result) struct result result = {0};
    AUTO(run) struct run run = {0};

    sample_run(&run, "past");
    for (size_t i = 0; i < COUNT_OF(origins); i++) {
        AUTO_FREE char *json =
            xasprintf("{'run':'20260101-000000-run%zu',%s,'jobs':[{'name':'j','verdict':'passed',"
                      "'metric_details':[{'name':'rate','value':1}]}]}",
                      i, origins[i]);

        sample_result(&result, json);
        assert_int_equal(history_add(&run.store, &result, NULL), 0);
    }
    AUTO_FREE char *page = page_of(&run, &result, "past.html");
    const char *trend = strstr(page, "\ntrend ");
    assert_non_null(trend);
    assert_int_equal(sample_count(trend, "\"run\":"), 2);
    assert_contains(trend, "-run0");
    assert_contains(trend, "-run3");
}

TEST(a_page_that_cannot_be_written_is_an_error)
{
    AUTO_CLOSE int fd = open("/dev/full", O_WRONLY);
    AUTO(result) struct result result = {0};
    AUTO(run) struct run run = {0};

    sample_run(&run, "full");
    sample_result(&result, "{}");
    assert_int_equal(run_page_write(&run, &result, fd), -1);
    assert_int_equal(errno, ENOSPC);
}

UNIT_TESTS(
    run_page, cmocka_unit_test(fifty_thousand_tests_are_all_listed_while_their_output_is_bounded),
    cmocka_unit_test(the_logs_of_hundreds_of_jobs_share_a_size_and_a_huge_one_keeps_its_cause),
    cmocka_unit_test(a_forged_list_of_tests_stays_inside_its_records),
    cmocka_unit_test(a_metric_comes_with_its_past_on_the_default_branch),
    cmocka_unit_test(a_page_that_cannot_be_written_is_an_error))
