#include "checks/suite.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/file.h"
#include "base/text.h"
#include "checks/junit.h"
#include "checks/number.h"
#include "checks/search.h"

#define REFRAME_TOTALS "Ran [0-9]+/[0-9]+ test case\\(s\\) from .*, ([0-9]{1,9}) "

enum {
    LOG_TAIL = 64 * 1024,
    NAMES_SHOWN = 3
};

struct suite {
    const struct step *step;
    struct job_result *job;
    FILE *tests;
    struct test_totals totals;
    struct buf failed_names;
    long flaky;
    struct buf flaky_names;
};

/* `count` includes this test. */
static void add_name(struct buf *names, long count, const struct test_case *test)
{
    if (count == NAMES_SHOWN + 1)
        buf_puts(names, ", ...");
    if (count > NAMES_SHOWN)
        return;

    AUTO_FREE char *name = text_line(test->name, 100);
    buf_printf(names, "%s%s", count > 1 ? ", " : "", name);
}

static void found_test(void *context, struct test_case *test)
{
    struct suite *suite = context;
    struct job_result *job = suite->job;

    replace(&test->step, xstrdup(suite->step->name));
    if (suite->tests) {
        AUTO_FREE char *line = shape_format(&test_case_shape, test, SHAPE_LINE);

        fputs(line, suite->tests);
    }
    replace(&test->output, NULL);
    suite->totals.total++;
    suite->totals.skipped += test->status == TEST_SKIPPED;
    if (test->status == TEST_FAILED) {
        add_name(&suite->failed_names, ++suite->totals.failed, test);
        if (job->failed_tests.count < FAILED_TESTS_MAX)
            shape_copy(&test_case_shape, VEC_PUSH(&job->failed_tests), test);
    } else if (test->flaky) {
        add_name(&suite->flaky_names, ++suite->flaky, test);
        if (job->flaky_tests.count < FAILED_TESTS_MAX)
            shape_copy(&test_case_shape, VEC_PUSH(&job->flaky_tests), test);
    }
}

/* Returns whether every file could be read. */
static bool read_files(struct junit_reader *reader, const struct evidence *evidence,
                       const char *patterns, struct strv *problems)
{
    bool whole = true;

    VEC_EACH (path, &evidence->junit) {
        AUTO_CLOSE int fd = file_open_untrusted(*path);
        struct error err;

        if (fd < 0)
            fail(&err, "%s", strerror(errno));
        else if (junit_read(reader, fd, &err) == 0)
            continue;
        strv_pushf(problems, "cannot read the JUnit file '%s' (kept as '%s'): %s", patterns,
                   basename(*path), err.text);
        whole = false;
    }
    return whole;
}

static void add_count(void *context, const struct match *match)
{
    long *sum = context;

    *sum = MAX(*sum, 0) + text_count(match->value);
}

/* ReFrame's report lists skipped tests and expected failures as passed; its last line counts them.
 */
static void count_reframe_skips(struct suite *suite, long shown, const char *log)
{
    AUTO(searches) struct searches searches = {0};
    struct test_totals *totals = &suite->totals;
    long skipped = UNKNOWN;

    searches_add(&searches, REFRAME_TOTALS "skipped", add_count, &skipped, NULL);
    searches_add(&searches, REFRAME_TOTALS "expected", add_count, &skipped, NULL);
    searches_run(&searches, log, 0, NULL);
    if (skipped == UNKNOWN)
        strv_pushf(&suite->job->notes,
                   "step '%s': skipped tests count as passed, since ReFrame's totals are not in "
                   "the output",
                   suite->step->name);
    else if (skipped > shown)
        totals->skipped = MIN(totals->skipped + skipped - shown, totals->total - totals->failed);
}

static void check_counts(const struct test_totals *totals, long min_tests, long max_skipped,
                         struct strv *problems)
{
    long ran = totals->total - totals->skipped;

    if (!totals->total && min_tests != 0)
        strv_push(problems, "no test ran: the JUnit report lists none");
    else if (!ran && min_tests != 0)
        strv_pushf(problems, "no test ran: all were skipped (%ld)", totals->skipped);
    else if (ran < min_tests)
        strv_pushf(problems, "only %ld test%s ran (%ld skipped), and min-tests is %ld", ran,
                   ran == 1 ? "" : "s", totals->skipped, min_tests);
    if (max_skipped != UNKNOWN && totals->skipped > max_skipped)
        strv_pushf(problems, "%ld test%s skipped, and max-skipped is %ld", totals->skipped,
                   totals->skipped == 1 ? " was" : "s were", max_skipped);
}

static void found_complaint(void *context, const struct match *match)
{
    replace(context, xstrdup(match->value));
}

/* ctest exits 0 when it has selected nothing, or is in the wrong folder. */
static void check_ctest_ran(const char *log, struct strv *problems)
{
    AUTO(searches) struct searches searches = {0};
    AUTO_FREE char *complaint = NULL;

    searches_add(&searches, "^(No tests were found!!!|No test configuration file found!)$",
                 found_complaint, &complaint, NULL);
    searches_run(&searches, log, LOG_TAIL, NULL);
    if (complaint)
        strv_pushf(problems, "no test ran: ctest said '%s' (min-tests: 0 permits that)", complaint);
}

void suite_check(const struct step *step, const struct evidence *evidence,
                 struct step_result *outcome, struct job_result *job, FILE *tests,
                 struct strv *problems)
{
    long min_tests = UNKNOWN;
    long max_skipped = UNKNOWN;
    struct error err;

    if (bound_count("min-tests", step->min_tests, evidence->variables, &min_tests, &err) < 0 ||
        bound_count("max-skipped", step->max_skipped, evidence->variables, &max_skipped, &err) < 0)
        strv_push(problems, err.text);
    if (!step->junit.count) {
        if (min_tests > 0 || max_skipped != UNKNOWN)
            strv_push(problems, "tests cannot be counted without 'junit'");
        else if (min_tests != 0)
            check_ctest_ran(evidence->log, problems);
        return;
    }

    struct suite suite = {step, job, tests};
    AUTO_FREE char *patterns = strv_join(&step->junit, "', '");
    struct junit_reader reader = {evidence->workspace, found_test, &suite, outcome->exit_code == 0,
                                  evidence->secrets};
    bool whole = read_files(&reader, evidence, patterns, problems);
    AUTO_FREE char *failed = buf_take(&suite.failed_names);
    AUTO_FREE char *flaky = buf_take(&suite.flaky_names);

    if (reader.saw_reframe)
        count_reframe_skips(&suite, reader.reframe_skips, evidence->log);
    if (suite.flaky)
        strv_pushf(&job->notes, "step '%s': %ld flaky test%s passed only on a retry: %s",
                   step->name, suite.flaky, suite.flaky == 1 ? "" : "s", flaky);
    outcome->tests = suite.totals;
    test_totals_add(&job->tests, &suite.totals);
    if (suite.totals.failed)
        strv_pushf(problems, "%ld of %ld tests failed: %s", suite.totals.failed, suite.totals.total,
                   failed);
    if (!evidence->junit.count) {
        strv_pushf(problems, "it wrote no JUnit file '%s' (one from before it does not count)",
                   patterns);
    } else if (whole) {
        check_counts(&suite.totals, min_tests, max_skipped, problems);
    }
}
