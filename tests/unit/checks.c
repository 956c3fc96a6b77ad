#include "unit.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "checks/checks.h"
#include "checks/gpu.h"

#define LIST(type, ...)                                                                            \
    {                                                                                              \
        (type[]){__VA_ARGS__}, COUNT_OF(((type[]){__VA_ARGS__}))                                   \
    }
#define VALUES(...) .values = LIST(struct value_check, __VA_ARGS__)
#define METRICS(...) .metrics = LIST(struct metric, __VA_ARGS__)
#define JUNIT .junit = LIST(char *, "*.xml")

static struct job_result job;

/* The step's output is `text`, and its samples are in the file "samples". `file` is its JUnit or
 * benchmark file, or NULL. `problem` is a part of the reason, or NULL if the step passes. */
static void judge(struct step step, const char *text, const char *file, const char *problem)
{
    struct strv files = {(char *[]){(char *)file}, file ? 1 : 0};
    const struct strmap variables = LIST(struct pair, {"N", "2"}, {"WORD", "two"});
    const struct evidence evidence = {"log", files, &files, &variables, "samples", "."};
    struct step_result outcome;

    unlink("log");
    if (text)
        unit_write("log", text);
    step.name = "test";
    job_result_clear(&job);

    AUTO_FREE char *reason =
        step_check(&step, &evidence, shape_init(&step_result_shape, &outcome), &job, NULL);
    assert_int_equal(outcome.tests.total, job.tests.total);
    assert_int_equal(outcome.metrics.count, job.metrics.count);
    shape_clear(&step_result_shape, &outcome);
    if (problem)
        assert_contains(reason, problem);
    else if (reason)
        fail_msg("it failed: %s", reason);
}

static void judge_value(struct value_check check, const char *text, const char *problem)
{
    check.match = "d +([^ ]+)";
    judge((struct step){.values = {&check, 1}}, text, NULL, problem);
}

TEST(every_value_must_be_within_its_bounds)
{
    judge_value((struct value_check){.min = "-1", .max = "0"}, "d 0.0\nd -1\n", NULL);
    judge_value((struct value_check){.max = "1e-15"}, " cpu d 0.0 \n acc d 2.0D-9 \nd 0\n",
                "2.0D-9 is above the maximum of 1e-15, in the line 'acc d 2.0D-9'");
    judge_value((struct value_check){.min = "1"}, "d 0.5\n", "0.5 is below the minimum of 1");
    judge_value((struct value_check){.max = "1"}, "d NaN\n", "'NaN' is not a number");
    judge_value((struct value_check){.min = "1"}, "d *****\n", "'*****' is not a number");
    judge_value((struct value_check){.max = "1"}, "nothing\n", "no line of the output matches");
}

TEST(counts_are_exact)
{
    judge_value((struct value_check){.count = "2"}, "d a\nd a\n", NULL);
    judge_value((struct value_check){.count = "2"}, "d a\n", "expected 2 matches and found 1");
    judge_value((struct value_check){.count = "1"}, "d a\nd b\n", "found more, in the line 'd b'");
    judge_value((struct value_check){.count = "0"}, "", NULL);
    judge_value((struct value_check){.count = "0"}, "d a\n", "expected no match, in the line");
    judge_value((struct value_check){.count = "0"}, NULL, "cannot read the step's output");
    judge_value((struct value_check){.distinct = "2"}, "d 0\nd 1\nd 0\n", NULL);
    judge_value((struct value_check){.distinct = "4"}, "d 0\nd 1\nd 0\n", "found 2 (0, 1)");
    judge_value((struct value_check){.distinct = "1"}, "d 0\nd 1\n", "found more");
}

TEST(bounds_come_from_the_environment)
{
    const struct step step = {
        .min_tests = "$A", VALUES({.max = "1e-${B}", .count = "$A"}), METRICS({.min = "$C"})};
    AUTO(strv) struct strv names = {0};

    step_variables(&step, &names);
    AUTO_FREE char *joined = strv_join(&names, " ");
    assert_string_equal(joined, "A B C");
    judge_value((struct value_check){.max = "1e-${N}", .count = "$N"}, "d 0\nd .01\n", NULL);
    judge_value((struct value_check){.max = "1e-$N"}, "d .02\n", "above the maximum of 0.01");
    judge_value((struct value_check){.max = "1$M"}, "d 0\n", "'max' needs $M, which is not set");
    judge_value((struct value_check){.min = "$WORD"}, "d 0\n",
                "'min' is 'two', which is not a num");
    judge_value((struct value_check){.count = "$N.5"}, "d 0\n", "not a whole number");
}

TEST(a_metric_is_the_median_of_its_matches)
{
    struct metric rate = {"rate", "r=([^ ]+)", .better = BETTER_HIGHER, .tolerance = 0.1};
    const struct step step = {.metrics = {&rate, 1}};

    judge(step, "r=9 r=1\nr=2\nr=4\n", NULL, NULL);
    assert_true(job.metrics.items[0].value == 3);
    assert_true(job.metric_details.items[0].tolerance == 0.1);
    assert_true(isnan(job.metric_details.items[0].baseline));
    assert_contains(job.notes.items[0], "median of 4 matches");

    judge(step, "done\n", NULL, "metric 'rate': no line of the output matches");
    judge(step, "r=1\nr=nan\n", NULL, "'nan' is not a number");
    assert_int_equal(job.metrics.count, 0);

    rate.min = "2";
    judge(step, "r=1\nr=5\nr=6\n", NULL, "1 is below the minimum of 2");
    assert_true(job.metrics.items[0].value == 5);
}

static void judge_benchmark(const char *file, char *name, char *field, const char *problem)
{
    judge((struct step){METRICS({"m", NULL, "b.json", name, field, .max = "1e9"})}, NULL, file,
          problem);
}

TEST(metrics_come_from_google_benchmark)
{
    AUTO_FREE char *repeated = unit_source("data/benchmark/repeated.json");
    AUTO_FREE char *aggregates = unit_source("data/benchmark/aggregates.json");
    char copy[] = "BM_copy/8/iterations:1000/repeats:3";

    judge_benchmark(repeated, copy, NULL, NULL);
    assert_true(job.metrics.items[0].value == 4.8140000217244960e-06);
    judge_benchmark(repeated, "BM_copy/8/iterations:1000/repeats:3_mean", "bytes_per_second", NULL);
    assert_true(job.metrics.items[0].value == 1.7292635863364315e+08);
    judge_benchmark(aggregates, copy, NULL, NULL);
    assert_true(job.metrics.items[0].value == 3.9010001273709358e-06);

    judge_benchmark(repeated, copy, "inf", "is not a number");
    judge_benchmark(repeated, copy, "flops", "has no field 'flops'");
    judge_benchmark(repeated, "BM_err", NULL, "did not run: no device");
    judge_benchmark(repeated, "BM_er", NULL, "did you mean 'BM_err'?");
    judge_benchmark(NULL, copy, NULL, "wrote no file 'b.json'");
    unit_write("b.json", "{\"benchmarks\": [{\"name\": \"NaN\", \"real_time\": 2e9}]}");
    judge_benchmark("b.json", "NaN", NULL, "above the maximum");
    unit_write("b.json", "{\"benchmarks\": [\n{");
    judge_benchmark("b.json", copy, NULL, "cannot read 'b.json': line 2");
    unit_write("b.json", "[]");
    judge_benchmark("b.json", copy, NULL, "no list of 'benchmarks'");
}

TEST(tests_must_have_run)
{
    unit_write("none.xml", "<testsuite/>");
    unit_write("skip.xml", "<testsuite><testcase><skipped/></testcase></testsuite>");
    unit_write("both.xml", "<testsuite><testcase/><testcase><skipped/></testcase></testsuite>");
    unit_write("cut.xml", "<testsuite><testcase/>");

    judge((struct step){JUNIT}, "", "both.xml", NULL);
    judge((struct step){JUNIT, .min_tests = "1", .max_skipped = "1"}, "", "both.xml", NULL);
    judge((struct step){JUNIT, .min_tests = "$N"}, "", "both.xml", "only 1 test ran (1 skipped)");
    judge((struct step){JUNIT, .max_skipped = "0"}, "", "both.xml", "max-skipped is 0");
    judge((struct step){JUNIT}, "", "none.xml", "no test ran");
    judge((struct step){JUNIT}, "", "skip.xml", "all were skipped");
    judge((struct step){JUNIT, .min_tests = "0"}, "", "none.xml", NULL);
    judge((struct step){JUNIT, .min_tests = "0"}, "", NULL, "wrote no JUnit file '*.xml'");
    judge((struct step){JUNIT}, "", "cut.xml", "'cut.xml'): it is cut short");
    judge((struct step){.min_tests = "1"}, "", NULL, "without 'junit'");
}

TEST(ctest_is_believed_when_it_found_nothing)
{
    judge((struct step){0}, "Test project /b\nNo tests were found!!!\n", NULL, "no test ran");
    judge((struct step){0}, "No test configuration file found!\nUsage\n", NULL, "no test ran");
    judge((struct step){.min_tests = "0"}, "No tests were found!!!\n", NULL, NULL);
    judge((struct step){0}, "grep 'No tests were found!!!' log\n", NULL, NULL);
    assert_int_equal(job.tests.total, UNKNOWN);
}

TEST(the_result_keeps_only_the_first_failures)
{
    AUTO(buf) struct buf xml = {0};

    buf_puts(&xml, "<testsuite>");
    for (int i = 0; i < 150; i++)
        buf_printf(&xml, "<testcase name='t%d'><failure>bad</failure></testcase>", i);
    buf_puts(&xml, "</testsuite>");
    unit_write("many.xml", xml.data);
    judge((struct step){JUNIT}, "", "many.xml", "150 of 150 tests failed: t0, t1, t2, ...");
    assert_int_equal(job.failed_tests.count, FAILED_TESTS_MAX);
    assert_string_equal(job.failed_tests.items[0].step, "test");
    assert_null(job.failed_tests.items[0].output);
}

/* Takes spaces for tabs. */
static void write_samples(const char *lines)
{
    AUTO_FREE char *text = xasprintf("format 1\n%s", lines);

    for (char *at = text; (at = strchr(at, ' '));)
        *at = '\t';
    unit_write("samples", text);
}

static void judge_samples(const char *lines, const char *problem)
{
    write_samples(lines);
    judge((struct step){.gpu_used = true}, "", NULL, problem);
}

TEST(gpu_used_needs_a_sign_from_this_step)
{
    judge_samples("sample 0 0 0 0\nsample .3 0 66 527\nsample .6 0 0 0\n", NULL);
    assert_true(job.gpu.peak_utilization == 66 && job.gpu.peak_memory_mib == 527);
    assert_int_equal(job.notes.count, 0);
    judge_samples("sample 0 0 0 0\nsample .3 0 - 527\n", NULL);
    assert_contains(job.notes.items[0], "no kernel ran long enough");
    judge_samples("sample 0 0 1 0\nsample 1 0 0 1051\nsample 7 0 2 0\n", NULL);
    assert_contains(job.notes.items[0], "no kernel ran long enough");
    judge_samples("sample 0 0 0 900\nsample 3 0 80 900\n", NULL);

    judge_samples("sample 0 0 57 0\nsample .2 0 57 0\nsample 3 0 0 0\n", "stayed idle");
    judge_samples("sample 0 0 0 900\nsample 3 0 0 904\n", "stayed idle");
    judge_samples("sample 0 0 0 0\nsample 0 1 0 900\n", "stayed idle");
    judge_samples("sample 0 0 0 0\nsample 1 0 0 527", "stayed idle");
    judge_samples("nodes 2\nsample 0 0 0 0\n", "nodes other than the first");
}

TEST(gpu_used_does_not_pass_on_doubt)
{
    judge_samples("blind why\n", "cannot see whether a GPU was used: why");
    judge_samples("sample 0 0 0 0\nblind stopped\n", "cannot see");
    judge_samples("sample 0 0 - -\nsample 3 0 - -\n", "cannot see");
    judge_samples("sample 0 99 0 0\nsample 3 99 100 999\n", "cannot see");
    unlink("samples");
    judge((struct step){.gpu_used = true}, "", NULL, "does the job ask for a GPU?");
}

static void judge_all(const char *lines, const char *problem)
{
    write_samples(lines);
    judge((struct step){.gpu_used = true, .all_gpus_used = true}, "", NULL, problem);
}

#define TWO_NODES "nodes 2\ngpus a 0\nsample 0 0 0 0 a\ngpus b 0\n"

TEST(gpu_used_tells_the_nodes_apart)
{
    judge_samples(TWO_NODES "sample 0 0 0 900 b\n", "stayed idle");
    judge_samples(TWO_NODES "sample 0 0 0 0 b\nsample 1 0 9 900 b\n", NULL);
    judge_all(TWO_NODES "sample 0 0 0 0 b\nsample 1 0 9 900 b\n",
              "1 of the job's 2 GPUs stayed idle (a:0)");
    judge_all(TWO_NODES "sample 0 0 0 0 b\nsample 1 0 9 900 b\nqueue a 0\n", NULL);
    assert_contains(job.notes.items[0], "on 1 of 2 no kernel");
}

TEST(all_gpus_are_not_used_while_one_is_unseen)
{
    judge_all(TWO_NODES "sample 1 0 9 900 a\n", "cannot see");
    judge_all("nodes 2\ngpus a 0\nsample 0 0 0 0 a\nsample 1 0 9 900 a\n", "cannot see");
    judge_all("gpus a 0,64\nsample 0 0 0 0 a\nsample 1 0 9 900 a\n", "too many GPUs");
    judge_all("", "cannot see");
}

TEST(a_series_is_bounded_and_keeps_its_peaks)
{
    AUTO(gpu_series) struct gpu_series series = {0};
    AUTO(buf) struct buf lines = {0};
    int peaks = 0;

    for (int i = 0; i <= 1000; i++)
        buf_printf(&lines, "sample %d 0 %d 10\nsample %d 1 5 %d\n", i, i == 333 ? 99 : 0, i, i);
    write_samples(lines.data);
    gpu_series_read("samples", 50, &series);
    assert_int_equal(series.count, 50);
    VEC_EACH (point, &series)
        peaks += point->utilization == 99;
    assert_int_equal(peaks, 1);
    assert_true(series.items[49].seconds == 1000 && series.items[49].memory_mib == 1000);
    assert_true(series.items[49].utilization == 5);
}

TEST(the_inventory_sums_the_nodes)
{
    unit_write("gpus/a.txt",
               "format\t1\ngpu\t0\tGPU-a\tV100\t550\t16\ngpu\t1\tGPU-b\tV100\t550\t16\n");
    unit_write("gpus/b.txt", "format\t1\ngpu\t0\tGPU-c\tA100\t550\t40\n");
    unit_write("gpus/c.txt", "format\t1\nnote\tno nvidia-smi\n");
    unit_write("gpus/d.txt", "format\t1\nnote\tno nvidia-smi\n");
    job_result_clear(&job);
    gpu_inventory_read("missing", &job);
    assert_int_equal(job.gpu.found, UNKNOWN);
    gpu_inventory_read("gpus", &job);
    assert_int_equal(job.gpu.found, 3);
    assert_string_equal(job.gpu.model, "A100, V100");
    assert_string_equal(job.gpu.driver, "550");
    assert_int_equal(job.notes.count, 1);
}

UNIT_TESTS(checks, cmocka_unit_test(every_value_must_be_within_its_bounds),
           cmocka_unit_test(counts_are_exact), cmocka_unit_test(bounds_come_from_the_environment),
           cmocka_unit_test(a_metric_is_the_median_of_its_matches),
           cmocka_unit_test(metrics_come_from_google_benchmark),
           cmocka_unit_test(tests_must_have_run),
           cmocka_unit_test(ctest_is_believed_when_it_found_nothing),
           cmocka_unit_test(the_result_keeps_only_the_first_failures),
           cmocka_unit_test(gpu_used_needs_a_sign_from_this_step),
           cmocka_unit_test(gpu_used_does_not_pass_on_doubt),
           cmocka_unit_test(gpu_used_tells_the_nodes_apart),
           cmocka_unit_test(all_gpus_are_not_used_while_one_is_unseen),
           cmocka_unit_test(a_series_is_bounded_and_keeps_its_peaks),
           cmocka_unit_test(the_inventory_sums_the_nodes))
