/* The history is read from its newest entry, and only as far as a job needs. What it says of other
 * jobs on the way is kept, so the next job goes on from there. */
#include "engine/baseline.h"

#include <math.h>

#include "base/keys.h"
#include "base/text.h"
#include "result/job_key.h"
#include "store/history.h"

struct sample {
    char *metric;
    double values[BASELINE_RUNS];
    size_t count;
};

struct past_job {
    VEC(struct sample) samples;
    bool accepted; /* a run with --accept-metrics was met, so older ones do not count */
};

struct baselines {
    const struct run *run;
    char *run_key; /* NULL until the history is opened */
    struct history_reader history;
    struct keys keys;
    VEC(struct past_job) jobs; /* for each of `keys` */
};

struct baselines *baselines_create(const struct run *run)
{
    struct baselines *baselines = xcalloc(1, sizeof(*baselines));

    baselines->run = run;
    return baselines;
}

void baselines_destroy(struct baselines *baselines)
{
    VEC_EACH (job, &baselines->jobs) {
        VEC_EACH (sample, &job->samples)
            free(sample->metric);
        free(job->samples.items);
    }
    free(baselines->jobs.items);
    keys_clear(&baselines->keys);
    history_reader_clear(&baselines->history);
    free(baselines->run_key);
    free(baselines);
}

static double value_of(const struct numbers *numbers, const char *name)
{
    VEC_EACH (number, numbers)
        if (text_same(number->name, name))
            return number->value;
    return NAN;
}

/* The job is of a run with our run's key. Good until the next call, as is sample_of(). */
static struct past_job *past_of(struct baselines *baselines, const struct job_result *job)
{
    const struct run_spec *spec = &baselines->run->spec;
    AUTO_FREE char *key = job_key_text(job_key_of(&spec->origin, spec->plan.mode, job));
    size_t number = (size_t)keys_number(&baselines->keys, (const char *[]){key}, 1, true);

    if (number == baselines->jobs.count)
        return VEC_PUSH(&baselines->jobs);
    return &baselines->jobs.items[number];
}

static struct sample *sample_of(struct past_job *past, const char *metric)
{
    VEC_EACH (sample, &past->samples)
        if (text_same(sample->metric, metric))
            return sample;
    struct sample *sample = VEC_PUSH(&past->samples);
    sample->metric = xstrdup(metric);
    return sample;
}

static bool counts(const struct baselines *baselines, const struct result *head)
{
    const struct origin *origin = &head->origin;

    if (!origin->default_branch || origin->uncommitted || origin->pull_request != UNKNOWN ||
        head->comparison.base)
        return false;
    AUTO_FREE char *key = job_key_text(job_key_of(origin, head->mode, NULL));
    return text_same(key, baselines->run_key);
}

static void take_samples(struct past_job *past, const struct job_result *job, bool accepts)
{
    if (past->accepted)
        return;
    past->accepted = accepts;
    VEC_EACH (number, &job->metrics) {
        struct sample *sample = sample_of(past, number->name);

        if (!isnan(number->value) && sample->count < BASELINE_RUNS)
            sample->values[sample->count++] = number->value;
    }
}

/* Takes in the next run that counts; false if there is none. */
static bool read_on(struct baselines *baselines)
{
    const struct run *run = baselines->run;
    AUTO(result) struct result head = {0};
    AUTO(result) struct result past = {0};

    if (!baselines->run_key) {
        baselines->run_key = job_key_text(job_key_of(&run->spec.origin, run->spec.plan.mode, NULL));
        history_reader_open(&baselines->history, &run->store,
                            run_id_time(run->id) - BASELINE_DAYS * 86400.0, NULL);
    }
    while (history_next_head(&baselines->history, &head)) {
        if (!counts(baselines, &head) || !history_load(&run->store, head.run, &past))
            continue;
        VEC_EACH (job, &past.jobs)
            if (job->verdict == VERDICT_PASSED && !job->carried_from)
                take_samples(past_of(baselines, job), job, past.origin.accepts_metrics);
        return true;
    }
    return false;
}

static bool wants_more(struct past_job *past, const struct job_result *job)
{
    VEC_EACH (metric, &job->metric_details)
        if (!past->accepted && sample_of(past, metric->name)->count < BASELINE_RUNS)
            return true;
    return false;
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

void baseline_apply(struct baselines *baselines, struct job_result *job)
{
    if (job->side)
        take_medians(job);
    if (job->side || !job->metric_details.count)
        return;
    struct past_job *past = past_of(baselines, job);
    while (wants_more(past, job) && read_on(baselines))
        past = past_of(baselines, job);
    VEC_EACH (metric, &job->metric_details) {
        struct sample *sample = sample_of(past, metric->name);

        metric->baseline = median(sample->values, sample->count);
        metric->baseline_runs = (long)sample->count;
        metric->regressed =
            !baselines->run->spec.origin.accepts_metrics &&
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
