#include "remote/plausible.h"

#include "base/text.h"
#include "plan/layer.h"

static bool plan_is_plausible(const struct plan *plan)
{
    VEC_EACH (job, &plan->jobs) {
        if (!job->name || !job->base || !job->group || !job->steps.count || !plan->mode)
            return false;
        VEC_EACH (step, &job->steps)
            if (!step->name)
                return false;
    }
    return plan->jobs.count <= 2 * (size_t)RUN_JOBS_MAX;
}

bool spec_is_plausible(const struct run_spec *spec)
{
    return plan_is_plausible(&spec->plan);
}

/* Those of all jobs are added up. */
static bool is_count(long count)
{
    return count >= UNKNOWN && count < 1e12;
}

static bool are_counts(const struct test_totals *tests)
{
    return is_count(tests->total) && is_count(tests->failed) && is_count(tests->skipped);
}

static bool is_cause_plausible(const struct cause *cause)
{
    return !cause->text || (cause->step && cause->line > 0 && is_count(cause->line));
}

static bool is_job_plausible(const struct job_result *job, const struct job *planned)
{
    bool whole = text_same(job->name, planned->name) && text_same(job->base, planned->base) &&
                 text_same(job->group, planned->group) && job->side == planned->side &&
                 job->steps.count <= planned->steps.count && are_counts(&job->tests) &&
                 (job->state != STATE_FINISHED || job->reason) && is_cause_plausible(&job->cause);

    VEC_EACH (step, &job->steps)
        whole &= step->name && are_counts(&step->tests);
    VEC_EACH (test, &job->failed_tests)
        whole &= test->name != NULL;
    VEC_EACH (test, &job->flaky_tests)
        whole &= test->name != NULL;
    VEC_EACH (metric, &job->metric_details)
        whole &= metric->name != NULL;
    return whole;
}

bool result_is_plausible(const struct result *result, const struct plan *plan)
{
    long count = (long)plan->jobs.count;
    bool whole = result->format == RESULT_FORMAT && result->jobs.count == plan->jobs.count;

    for (long i = 0; whole && i < count; i++)
        whole = is_job_plausible(&result->jobs.items[i], &plan->jobs.items[i]);
    VEC_EACH (job, &result->comparison.jobs) {
        whole &= job->name && job->before >= 0 && job->before < count && job->after >= 0 &&
                 job->after < count;
        VEC_EACH (metric, &job->metrics)
            whole &= metric->name != NULL;
    }
    if (result->state == STATE_FINISHED)
        whole &= result->reason && result->exit_code >= 0 && result->exit_code <= 255 &&
                 (result->exit_code != 0) == verdict_is_bad(result->verdict);
    return whole;
}
