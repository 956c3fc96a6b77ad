#include "engine/baseline.h"

#include <math.h>

#include "base/dir.h"
#include "store/history.h"
#include "unit.h"

static struct run make_run(const char *home)
{
    struct run run = {.store.home = path_absolute(home), .id = xstrdup("20261225-000000-zzzz")};

    shape_init(&run_spec_shape, &run.spec);
    return run;
}

static struct job_result *add_job(struct result *result, double rate)
{
    struct job_result *job = shape_push(&job_result_shape, &result->jobs);

    job->name = xstrdup("bench");
    job->state = STATE_FINISHED;
    job->verdict = VERDICT_PASSED;
    *VEC_PUSH(&job->metrics) = (struct number){xstrdup("rate"), rate};
    *VEC_PUSH(&job->metric_details) =
        (struct metric_result){xstrdup("rate"), rate, BETTER_HIGHER, 0.1};
    return job;
}

static struct job_result *make_past(struct result *past, int number, double rate)
{
    shape_init(&result_shape, past);
    past->format = RESULT_FORMAT;
    past->run = xasprintf("20261224-000000-%04d", number);
    past->origin.default_branch = true;
    return add_job(past, rate);
}

static struct metric_result judge(const struct run *run, double rate)
{
    AUTO(result) struct result now = {0};
    struct job_result *job = add_job(&now, rate);
    struct baselines *baselines = baselines_create(run);

    baseline_apply(baselines, job);
    baselines_destroy(baselines);
    return job->metric_details.items[0];
}

TEST(only_passes_of_the_same_job_mode_target_and_gpu_on_the_default_branch_count)
{
    AUTO(run) struct run run = make_run("kinds");

    assert_true(isnan(judge(&run, 1).baseline));
    assert_false(judge(&run, 1).regressed);
    for (int i = 0; i < 10; i++) {
        AUTO(result) struct result past;
        struct job_result *job = make_past(&past, i, i ? 1000 : 100);
        char **texts[] = {&job->name, &job->target, &job->gpu.model, &past.mode,
                          &past.origin.repository};

        if (i >= 1 && i <= 5)
            replace(texts[i - 1], xstrdup("other"));
        past.origin.default_branch = i != 6;
        past.origin.pull_request = i == 7 ? 12 : UNKNOWN;
        past.origin.sandbox = i == 8;
        job->verdict = i == 9 ? VERDICT_FAILED : VERDICT_PASSED;
        assert_int_equal(history_add(&run.store, &past, NULL), 0);
    }
    assert_int_equal(judge(&run, 90).baseline_runs, 1);
    assert_false(judge(&run, 90).regressed);
    assert_true(judge(&run, 89.9).regressed);
    assert_false(judge(&run, 500).regressed);
}

TEST(a_job_goes_on_reading_where_an_earlier_job_stopped)
{
    AUTO(run) struct run run = make_run("shared");
    AUTO(result) struct result now = {0};
    struct baselines *baselines = baselines_create(&run);
    const struct {
        const char *name;
        double baseline;
        long runs;
    } expected[] = {{"bench", 25, 7}, {"rare", 20, 5}, {"accepted", 28, 3}, {"bench", 25, 7}};

    for (int i = 0; i < 30; i++) {
        AUTO(result) struct result past;

        make_past(&past, i, i);
        if (i % 4 == 0 && i >= 12)
            replace(&add_job(&past, i)->name, xstrdup("rare"));
        replace(&add_job(&past, i)->name, xstrdup("accepted"));
        if (i == 27) {
            past.origin.accepts_metrics = true;
            past.jobs.items[0].verdict = VERDICT_FAILED;
        }
        assert_int_equal(history_add(&run.store, &past, NULL), 0);
    }
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        struct job_result *job = add_job(&now, 1);

        replace(&job->name, xstrdup(expected[i].name));
        baseline_apply(baselines, job);
        assert_true(job->metric_details.items->baseline == expected[i].baseline);
        assert_int_equal(job->metric_details.items->baseline_runs, expected[i].runs);
    }
    baselines_destroy(baselines);
}

/* Normally distributed about `mean`, with a standard deviation of 3%. */
static double noisy(uint64_t *seed, double mean)
{
    double radius = sqrt(-2 * log((unit_random(seed, 1 << 30) + 1.0) / (1 << 30)));

    return mean * (1 + 0.03 * radius * cos(2 * M_PI * unit_random(seed, 1 << 30) / (1 << 30)));
}

/* docs/metrics.md quotes these counts. */
TEST(noise_of_3_percent_hides_no_slow_down_of_20_and_seldom_raises_an_alarm)
{
    enum {
        NIGHTS = 1000
    };
    AUTO(run) struct run run = make_run("series");
    uint64_t seed = 1;
    int caught = 0;
    int alarms = 0;

    for (int night = -BASELINE_RUNS; night < NIGHTS; night++) {
        AUTO(result) struct result past;
        double rate = noisy(&seed, 100);
        struct job_result *job = make_past(&past, night + BASELINE_RUNS, rate);

        if (night >= 0) {
            caught += judge(&run, noisy(&seed, 80)).regressed;
            job->verdict = judge(&run, rate).regressed ? VERDICT_FAILED : VERDICT_PASSED;
            alarms += job->verdict == VERDICT_FAILED;
        }
        AUTO_FREE char *old =
            store_path(&run.store, "history/20261224-000000-%04d.json", night - 2 * BASELINE_RUNS);
        dir_remove(old, NULL);
        assert_int_equal(history_add(&run.store, &past, NULL), 0);
    }
    print_message("# caught %d and %d alarms in %d nights\n", caught, alarms, NIGHTS);
    assert_int_equal(caught, NIGHTS);
    assert_in_range(alarms, 0, 2);
}

UNIT_TESTS(
    baseline,
    cmocka_unit_test(only_passes_of_the_same_job_mode_target_and_gpu_on_the_default_branch_count),
    cmocka_unit_test(a_job_goes_on_reading_where_an_earlier_job_stopped),
    cmocka_unit_test(noise_of_3_percent_hides_no_slow_down_of_20_and_seldom_raises_an_alarm))
