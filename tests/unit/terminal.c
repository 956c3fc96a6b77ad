#include "report/terminal.h"

#include <math.h>
#include <string.h>

#include "report/words.h"
#include "sample.h"
#include "unit.h"

/* With each row of spaces made one, so that a test can name a row's cells. */
static char *summary_of(const char *json)
{
    AUTO(result) struct result result = {0};
    AUTO(buf) struct buf text = {0};
    struct buf out = {0};

    sample_result(&result, json);
    terminal_summary(&text, &result, false);
    for (const char *at = text.data; *at; at++)
        if (*at != ' ' || at[1] != ' ')
            buf_putc(&out, *at);
    return buf_take(&out);
}

TEST(the_closing_table_has_verdict_steps_tests_cost_and_archive)
{
    AUTO(result) struct result result = {0};
    AUTO(buf) struct buf text = {0};

    sample_result(
        &result,
        "{'archive':'/s/logs.tar.gz','jobs':[{'name':'libsmm','verdict':'failed','exit_code':8,"
        "'reason':'it broke','slurm':{'id':'4711','state':'FAILED','nodes':'gpu1'},'gpus':4,"
        "'queue_seconds':3.1,'run_seconds':54,'gpu_seconds':216,'notes':['no nvidia-smi'],"
        "'gpu':{'model':'V100','peak_utilization':97,'peak_memory_mib':2048},"
        "'steps':[{'name':'build','exit_code':0,'verdict':'passed','started':0,'seconds':4.2},"
        "{'name':'test','exit_code':8,'verdict':'failed','started':4.2,'seconds':49},"
        "{'name':'bench'}],'tests':{'total':4,'failed':1,'skipped':1},"
        "'failed_tests':[{'name':'gemm','message':'1 != 2','file':'a.cu','line':7}]}]}");
    terminal_summary(&text, &result, false);
    assert_string_equal(text.data, "failed (exit status 8): it broke\n"
                                   "\nSteps\n"
                                   "  step   code  time  outcome\n"
                                   "  build     0  4.2s\n"
                                   "  test      8   49s\n"
                                   "  bench     -        did not run\n"
                                   "\nFailed tests\n"
                                   "  test  where   message\n"
                                   "  gemm  a.cu:7  1 != 2\n"
                                   "\nNotes\n"
                                   "  no nvidia-smi\n"
                                   "\n"
                                   "  run         20261225-114210-k3x9\n"
                                   "  Slurm job   4711, FAILED, on gpu1\n"
                                   "  tests       2 passed, 1 failed, 1 skipped\n"
                                   "  GPUs        4 x V100\n"
                                   "  GPU peak    97% busy, 2048 MiB of memory\n"
                                   "  queue time  3.1s\n"
                                   "  run time    54s\n"
                                   "  GPU-hours   0.06\n"
                                   "  archive     /s/logs.tar.gz\n");
}

TEST(a_cluster_fault_is_not_worded_as_a_failure)
{
    AUTO_FREE char *text = summary_of(
        "{'jobs':[{'name':'t','verdict':'infrastructure','reason':'gpu2 went down',"
        "'attempts':[{'reason':'gpu1 went down'},{}],'steps':[{'name':'t','started':0}]}]}");

    assert_contains(text, "infrastructure (exit status 125): gpu2 went down\n"
                          "The cluster is at fault, not the code.\n");
    assert_contains(text, "attempt 1 met a cluster fault and was repeated: gpu1 went down");
    assert_contains(text, "t - cut short");
    assert_null(strstr(text, "fail"));
}

TEST(a_skipped_run_is_not_worded_as_a_pass)
{
    AUTO_FREE char *text = summary_of("{}");

    assert_contains(text, "skipped: no job applies");
    assert_contains(text, "Nothing was tested.");
    assert_null(strcasestr(text, "pass"));
}

TEST(an_unfinished_run_says_what_it_waits_for)
{
    AUTO_FREE char *one = summary_of("{'jobs':[{'name':'t','state':'queued','reason':'no GPU is "
                                     "free','estimated_start':'2026-12-25T14:30:00Z'}]}");
    AUTO_FREE char *two = summary_of("{'jobs':[{'name':'a','verdict':'passed'},{'name':'b',"
                                     "'state':'running','steps':[{'name':'s','started':1}]}]}");

    assert_contains(one, "queued: no GPU is free; estimated start 2026-12-25 14:30 UTC\n");
    assert_contains(two, "running: 1 running, 1 passed\n");
    assert_contains(two, "b s - running\n");
}

TEST(a_metric_with_a_tolerance_says_when_it_has_no_baseline)
{
    AUTO_FREE char *text = summary_of(
        "{'jobs':[{'name':'t','verdict':'failed','metric_details':["
        "{'name':'new','value':5,'tolerance':0.1},{'name':'free','value':6},"
        "{'name':'fine','value':99,'baseline':100,'baseline_runs':5,'tolerance':0.1},"
        "{'name':'slow','value':80,'baseline':100,'tolerance':0.1,'regressed':true}]}]}");

    assert_contains(text, "new 5 no baseline, so not checked\n free 6\n");
    assert_contains(text, "fine 99 100 -1.0% ok: tolerance 10%, baseline of 5 runs\n");
    assert_contains(text, "slow 80 100 -20.0% regressed");
}

#define VARIANT(name, gpus, rest)                                                                  \
    "{'name':'s/" name "','base':'s','variant':'" name "','gpus':" #gpus "," rest "}"
#define RATE(value, better)                                                                        \
    "'verdict':'passed','metric_details':[{'name':'m','value':" #value ",'better':'" better "'}]"

TEST(variants_get_speed_up_and_efficiency_where_their_gpus_differ)
{
    AUTO_FREE char *higher = summary_of("{'jobs':[" VARIANT("a", 2, RATE(10, "higher")) "," //
                                        VARIANT("b", 8, RATE(30, "higher")) "]}");
    AUTO_FREE char *lower = summary_of("{'jobs':[" VARIANT("a", 1, RATE(10, "lower")) "," //
                                       VARIANT("b", 4, RATE(5, "lower")) "]}");
    AUTO_FREE char *same = summary_of("{'jobs':[" VARIANT("a", 1, RATE(10, "lower")) "," //
                                      VARIANT("b", 1, RATE(5, "lower")) "]}");

    assert_contains(higher, "a 2 10 1.00x 1.00x 100%\n b 8 30 3.00x 3.00x 75%\n");
    assert_contains(lower, "b 4 5 0.50x 2.00x 50%\n");
    assert_contains(same, "b 1 5 0.50x\n");
    assert_null(strstr(same, "speed-up"));
}

TEST(a_variant_that_stopped_early_does_not_look_fast)
{
    AUTO_FREE char *text =
        summary_of("{'jobs':[" VARIANT("a", 1, "'verdict':'passed','run_seconds':40") "," //
                   VARIANT("b", 2, "'verdict':'passed','run_seconds':25") ","             //
                   VARIANT("c", 4, "'verdict':'failed','run_seconds':1") "]}");

    assert_contains(text, "Variants of s: run time\n");
    assert_contains(text, "1.60x 80%\n c 4 -\n");
}

TEST(five_hundred_shards_fit_two_screens_and_name_the_bad_ones)
{
    AUTO(result) struct result result = {0};
    AUTO(buf) struct buf text = {0};

    sample_shards(&result, 500, 25);
    terminal_summary(&text, &result, false);
    assert_in_range(sample_count(text.data, "\n"), 1, 80);
    assert_contains(text.data, "big (500 shards)");
    assert_contains(text.data, "20 failed, 480 passed");
    assert_contains(text.data, "big/24 ");
    assert_contains(text.data, "and 1984 more\n");
    assert_contains(text.data, "and 484 more, 484 with no baseline\n");
    assert_contains(text.data, "big/0 and 499 more  said by all\n");
}

TEST(a_bad_job_is_shown_however_many_good_ones_come_first)
{
    AUTO(buf) struct buf json = {0};

    buf_puts(&json, "{'jobs':[");
    for (int i = 0; i < 100; i++)
        buf_printf(&json, "{'name':'j%d','verdict':'passed'},", i);
    buf_puts(&json, "{'name':'last','verdict':'timeout','allow_failure':true}]}");
    AUTO_FREE char *text = summary_of(json.data);
    assert_contains(text, "last timeout (allowed)\n and 85 more\n");
}

TEST(a_jobs_text_acts_neither_on_a_terminal_nor_on_a_runner)
{
    AUTO_FREE char *text = summary_of(
        "{'jobs':[{'name':'t','verdict':'failed','reason':'a\\n::error::b\\u001b[2J',"
        "'notes':['\\u00a0::warning::c'],'tests':{'total':1,'failed':1,'skipped':0},"
        "'failed_tests':[{'name':'::add-mask::d','message':'e\\r::group::f ##[error]g'}]}]}");

    assert_contains(text, "\n \\::add-mask::d e ::group::f");
    assert_contains(text, "\n \\\u00a0::warning::c");
    assert_null(strpbrk(text, "\033\r"));
    assert_null(strstr(text, "\n::"));
    assert_null(strstr(text, "##["));
}

TEST(a_comparison_sets_both_sides_next_to_each_other)
{
    AUTO_FREE char *text = summary_of(
        "{'commit':'bbbb','comparison':{'base':'aaaa','jobs':[{'name':'t','before':0,'after':1,"
        "'metrics':[{'name':'rate','before':100,'after':50,'tolerance':0.1,'regressed':true},"
        "{'name':'new','after':1,'tolerance':0.1}],"
        "'fixed':{'count':1,'names':['gemm']},'lost':{'count':3,'names':['gone']}}]},'jobs':["
        "{'name':'before/t','side':'before','verdict':'failed','failed_tests':[{'name':'gemm'}],"
        "'steps':[{'name':'test','exit_code':8},{'name':'test (round 2)','exit_code':0}],"
        "'tests':{'total':5,'failed':1,'skipped':0}},"
        "{'name':'after/t','side':'after','verdict':'passed',"
        "'steps':[{'name':'test','exit_code':0},{'name':'test (round 2)','exit_code':0}],"
        "'tests':{'total':2,'failed':0,'skipped':0}}]}");

    assert_contains(text, "Before (aaaa) and after (bbbb)\n what before after change outcome\n"
                          " verdict failed passed red, then green\n test_rc 8 0\n"
                          " tests 5 2\n tests failed 1 0\n rate 100 50 -50.0% regressed");
    assert_contains(text, "new - 1 no baseline");
    assert_contains(text, "Tests: 0 broken, 3 lost, 1 fixed, 0 added\n change test\n"
                          " lost gone\n fixed gemm\n and 2 more\n");
    assert_null(strstr(text, "Failed tests"));
}

TEST(the_table_of_runs_has_a_row_for_each_and_colour_only_on_request)
{
    struct result results[2] = {0};
    AUTO(buf) struct buf plain = {0};
    AUTO(buf) struct buf coloured = {0};

    sample_result(&results[0], "{'pull_request':7,'jobs':[{'verdict':'timeout','reason':'slow'}]}");
    sample_result(&results[1], "{'branch':'main','jobs':[{'state':'running'}]}");
    terminal_runs(&plain, results, 2, false);
    terminal_runs(&coloured, results, 2, true);
    assert_string_equal(plain.data, "run                   verdict  ref   reason\n"
                                    "20261225-114210-k3x9  timeout  #7    slow\n"
                                    "20261225-114210-k3x9  running  main\n");
    assert_contains(coloured.data, "\033[31mtimeout\033[0m  #7");
    result_clear(&results[0]);
    result_clear(&results[1]);
}

TEST(numbers_keep_four_digits_and_a_small_cost_is_not_zero)
{
    assert_string_equal(words_number(0.014946659).text, "0.01495");
    assert_string_equal(words_number(12345.6).text, "12346");
    assert_string_equal(words_number(2007137.5).text, "2.007e6");
    assert_string_equal(words_number(-2.8e-16).text, "-2.8e-16");
    assert_string_equal(words_number(NAN).text, "");
    assert_string_equal(words_change(0, 1).text, "");
    assert_string_equal(words_change(-10, -5).text, "+50.0%");
    assert_string_equal(words_gpu_hours(1).text, "<0.01");
}

UNIT_TESTS(terminal, cmocka_unit_test(the_closing_table_has_verdict_steps_tests_cost_and_archive),
           cmocka_unit_test(a_cluster_fault_is_not_worded_as_a_failure),
           cmocka_unit_test(a_skipped_run_is_not_worded_as_a_pass),
           cmocka_unit_test(an_unfinished_run_says_what_it_waits_for),
           cmocka_unit_test(a_metric_with_a_tolerance_says_when_it_has_no_baseline),
           cmocka_unit_test(variants_get_speed_up_and_efficiency_where_their_gpus_differ),
           cmocka_unit_test(a_variant_that_stopped_early_does_not_look_fast),
           cmocka_unit_test(five_hundred_shards_fit_two_screens_and_name_the_bad_ones),
           cmocka_unit_test(a_bad_job_is_shown_however_many_good_ones_come_first),
           cmocka_unit_test(a_jobs_text_acts_neither_on_a_terminal_nor_on_a_runner),
           cmocka_unit_test(a_comparison_sets_both_sides_next_to_each_other),
           cmocka_unit_test(the_table_of_runs_has_a_row_for_each_and_colour_only_on_request),
           cmocka_unit_test(numbers_keep_four_digits_and_a_small_cost_is_not_zero))
