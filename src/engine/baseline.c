#include "engine/baseline.h"

#include <math.h>

#include "base/text.h"
#include "result/job_key.h"
#include "store/history.h"

struct sample {
    double values[BASELINE_RUNS];
    size_t count;
};

struct search {
    const struct run *run;
    const struct job_result *job;
    struct sample *samples; /* one for each of the job's metrics */
};

static double value_of(const struct numbers *numbers, const char *name)
{
    VEC_EACH (number, numbers)
        if (text_same(number->name, name))
            return number->value;
    return NAN;
}

/* With NULL for both jobs: whether the two runs can have a job in common. */
static bool is_same_job(const struct result *past, const struct job_result *old,
                        const struct run *run, const struct job_result *job)
{
    AUTO_FREE char *then = job_key(JOB_KEY_METRICS, &past->origin, past->mode, old);
    AUTO_FREE char *now = job_key(JOB_KEY_METRICS, &run->spec.origin, run->spec.plan.mode, job);

    return text_same(then, now);
}

static bool counts_for_baseline(const struct result *past, const struct run *run)
{
    const struct origin *origin = &past->origin;

    return origin->default_branch && origin->pull_request == UNKNOWN && !past->comparison.base &&
           is_same_job(past, NULL, run, NULL);
}

static bool take_samples(struct result *head, void *context)
{
    const struct search *search = context;
    const struct job_result *job = search->job;
    AUTO(result) struct result past = {0};

    if (!counts_for_baseline(head, search->run) ||
        !history_load(&search->run->store, head->run, &past))
        return true;
    VEC_EACH (old, &past.jobs) {
        bool wanted = false;

        if (old->verdict != VERDICT_PASSED || !is_same_job(&past, old, search->run, job))
            continue;
        for (size_t i = 0; i < job->metric_details.count; i++) {
            struct sample *sample = &search->samples[i];
            double value = value_of(&old->metrics, job->metric_details.items[i].name);

            if (!isnan(value) && sample->count < BASELINE_RUNS)
                sample->values[sample->count++] = value;
            wanted |= sample->count < BASELINE_RUNS;
        }
        return wanted && !past.origin.accepts_metrics;
    }
    return true;
}

static void take_medians(struct job_result *job)
{
    AUTO_FREE double *values = xcalloc(job->steps.count, sizeof(*values));

    VEC_EACH (metric, &job->metric_details) {
        size_t count = 0;

        VEC_EACH (step, &job->steps) {
            values[count] = value_of(&step->metrics, metric->name);
            count += !isnan(values[count]);
        }
        metric->value = median(values, count);
        VEC_EACH (number, &job->metrics)
            if (text_same(number->name, metric->name))
                number->value = metric->value;
    }
}

void baseline_apply(const struct run *run, struct job_result *job)
{
    AUTO_FREE struct sample *samples = xcalloc(job->metric_details.count, sizeof(*samples));
    struct search search = {run, job, samples};

    if (job->side)
        take_medians(job);
    if (job->side || !job->metric_details.count)
        return;
    history_each_head(&run->store, run_id_time(run->id) - BASELINE_DAYS * 86400.0, take_samples,
                      &search, NULL);
    for (size_t i = 0; i < job->metric_details.count; i++) {
        struct metric_result *metric = &job->metric_details.items[i];

        metric->baseline = median(samples[i].values, samples[i].count);
        metric->baseline_runs = (long)samples[i].count;
        metric->regressed =
            !run->spec.origin.accepts_metrics &&
            metric_regressed(metric->value, metric->baseline, metric->better, metric->tolerance);
    }
}

char *baseline_regression(const struct job_result *job, const struct step_result *step)
{
    VEC_EACH (metric, &job->metric_details)
        if (metric->regressed && !isnan(value_of(&step->metrics, metric->name)))
            return xasprintf(
                "metric '%s' is %.6g, which is %.1f%% off its baseline of %.6g and past "
                "the tolerance of %.3g%% (--accept-metrics accepts that)",
                metric->name, metric->value, fabs(metric->value / metric->baseline - 1) * 100,
                metric->baseline, metric->tolerance * 100);
    return NULL;
}
