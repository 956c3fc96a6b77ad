#include "report/history_page.h"

#include <string.h>
#include <time.h>

#include "base/dir.h"
#include "base/text.h"
#include "sample.h"
#include "store/history.h"
#include "unit.h"

/* Stores a run of that many days ago, with those keys at the top and in its one job. */
static void remember(const struct store *store, int days, const char *top, const char *job)
{
    static int serial;
    AUTO(result) struct result result = {0};
    time_t then = time(NULL) - days * 86400L;
    char stamp[32];

    strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", gmtime(&then));
    AUTO_FREE char *json =
        xasprintf("{'run':'%s-%04d',%s,'jobs':[{'name':'j',%s}]}", stamp, serial++, top, job);
    sample_result(&result, json);
    assert_int_equal(history_add(store, &result, NULL), 0);
}

#define NIGHT "'trigger':'nightly','repository':'o/r','branch':'main'"

TEST(usage_has_the_nights_and_the_hours_of_thirty_days)
{
    AUTO(store) struct store store = {path_absolute("usage")};
    AUTO(usage) struct usage usage = {0};
    AUTO(buf) struct buf text = {0};

    remember(&store, 31, NIGHT, "'verdict':'failed','gpu_seconds':360000");
    remember(&store, 3, NIGHT, "'verdict':'passed','gpu_seconds':3600");
    remember(&store, 2, NIGHT, "'verdict':'failed'");
    remember(&store, 1, NIGHT, "'verdict':'infrastructure','reason':'node down'");
    remember(&store, 2, "'repository':'o/r','pull_request':7", "'verdict':'passed'");
    remember(&store, 1, "'repository':'o/r','pull_request':9",
             "'verdict':'passed','gpu_seconds':1800");
    remember(&store, 0, "'repository':'o/r','pull_request':9",
             "'verdict':'passed','gpu_seconds':5400");
    remember(&store, 0, "'trigger':'manual'", "'verdict':'passed'");
    assert_int_equal(usage_collect(&usage, &store, NULL), 0);
    assert_int_equal(usage.runs, 7);
    usage_text(&text, &usage, false);
    assert_contains(text.data, "  o/r         main       +F!  ");
    assert_contains(text.data, "infrastructure  node down\n");
    assert_contains(text.data, "  (none)      all                 1          0\n"
                               "  o/r         all                 6       3.00\n"
                               "  o/r         pull request #9     2       2.00\n"
                               "  o/r         pull request #7     1          0\n");
}

TEST(a_head_is_read_whatever_its_text_and_length)
{
    AUTO(store) struct store store = {path_absolute("heads")};
    AUTO(usage) struct usage usage = {0};
    AUTO_FREE char *wordy = xasprintf(NIGHT ",'command':'%9000s'", "");

    remember(&store, 3, wordy, "'verdict':'passed','gpu_seconds':1");
    remember(&store, 2, NIGHT ",'name':',\\'jobs\\':['", "'verdict':'passed','gpu_seconds':2");
    remember(&store, 1, NIGHT, "'verdict':'timeout','gpu_seconds':4");
    unit_write("heads/history/29990101-000000-torn.json", "{\"format\":1,");
    assert_int_equal(usage_collect(&usage, &store, NULL), 0);
    assert_int_equal(usage.nights.count, 3);
    assert_true(usage.gpu_seconds == 7);
}

TEST(usage_of_an_empty_store_is_silent)
{
    AUTO(store) struct store store = {path_absolute("empty")};
    AUTO(usage) struct usage usage = {0};
    AUTO(buf) struct buf text = {0};

    assert_int_equal(usage_collect(&usage, &store, NULL), 0);
    usage_text(&text, &usage, false);
    assert_int_equal(text.length, 0);
}

#define TESTS(verdict, total, failed, skipped, names)                                              \
    "'verdict':'" verdict "','failed_tests':[" names "],'tests':{'failed':" #failed "},"           \
    "'steps':[{'name':'s','tests':{'total':" #total ",'skipped':" #skipped "}}]"
#define X "{'name':'x','step':'s'}"
#define Y "{'name':'y','step':'s'}"
#define HERE "'commit':'c','mode':'smoke'"

TEST(a_test_is_flaky_only_if_it_surely_passed_on_the_same_commit_and_mode)
{
    const struct {
        const char *top;
        const char *job;
        size_t flaky;
    } cases[] = {
        {HERE, TESTS("passed", 5, 0, 0, ""), 1},
        {HERE, TESTS("failed", 5, 1, 0, Y), 2},
        {HERE, TESTS("failed", 5, 1, 0, X), 0},
        {"'commit':'d','mode':'smoke'", TESTS("passed", 5, 0, 0, ""), 0},
        {"'commit':'c','mode':'full'", TESTS("passed", 5, 0, 0, ""), 0},
        {HERE, TESTS("passed", 5, 0, 1, ""), 0},
        {HERE, TESTS("passed", 4, 0, 0, ""), 0},
        {HERE, TESTS("failed", 5, 3, 0, ""), 0},
        {HERE, TESTS("infrastructure", 5, 1, 0, Y), 0},
        {HERE, "'side':'before'," TESTS("failed", 5, 1, 0, Y), 0},
        {HERE, "'verdict':'timeout'", 0},
    };

    for (size_t i = 0; i < COUNT_OF(cases) * 2; i++) {
        AUTO(store) struct store store = {xasprintf("flaky%zu", i)};
        AUTO(history_page) struct history_page page = {0};

        remember(&store, 2, HERE, TESTS("failed", 5, 1, 0, X));
        remember(&store, i % 2 ? 1 : 3, cases[i / 2].top, cases[i / 2].job);
        assert_int_equal(history_page_collect(&page, &store, 9 * 86400, NULL, NULL), 0);
        assert_int_equal(page.flaky_tests.count, cases[i / 2].flaky);
        VEC_EACH (test, &page.flaky_tests) {
            assert_int_equal(test->failures, 1);
            assert_int_equal(test->passes, 1);
            assert_string_not_equal(test->failed_run, test->passed_run);
        }
    }
}

#define RATE(value, model)                                                                         \
    "'verdict':'passed','gpu':{'model':'" model "'},"                                              \
    "'metric_details':[{'name':'rate','value':" #value "}]"

TEST(a_trend_keeps_to_one_gpu_model_and_leaves_out_pull_requests)
{
    AUTO(store) struct store store = {path_absolute("trends")};
    AUTO(history_page) struct history_page page = {0};

    remember(&store, 20, NIGHT, RATE(9, "V100"));
    remember(&store, 4, NIGHT, RATE(1, "V100"));
    remember(&store, 3, NIGHT, RATE(9, "A100"));
    remember(&store, 2, NIGHT ",'pull_request':1", RATE(9, "V100"));
    remember(&store, 1, NIGHT, RATE(2, "V100"));
    remember(&store, 0, "'repository':'o/other'", RATE(9, "V100"));
    assert_int_equal(history_page_collect(&page, &store, 9 * 86400, "O/R", NULL), 0);
    assert_int_equal(page.runs.count, 4);
    assert_int_equal(page.trends.count, 2);
    const struct trend *trend = page.trends.items;
    assert_int_equal(trend->points.count, 2);
    assert_true(trend->points.items[0].value == 2 && trend->points.items[1].value == 1);
}

UNIT_TESTS(history_page, cmocka_unit_test(usage_has_the_nights_and_the_hours_of_thirty_days),
           cmocka_unit_test(a_head_is_read_whatever_its_text_and_length),
           cmocka_unit_test(usage_of_an_empty_store_is_silent),
           cmocka_unit_test(a_test_is_flaky_only_if_it_surely_passed_on_the_same_commit_and_mode),
           cmocka_unit_test(a_trend_keeps_to_one_gpu_model_and_leaves_out_pull_requests))
