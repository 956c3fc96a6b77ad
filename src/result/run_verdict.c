#include "result/run_verdict.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"

bool job_is_allowed(const struct job_result *job)
{
    return (job->allow_failure || job->side == SIDE_BEFORE) && verdict_is_bad(job->verdict) &&
           job->verdict != VERDICT_REFUSED && job->verdict != VERDICT_CANCELLED;
}

char *jobs_flaky_words(const struct job_result *jobs, size_t count)
{
    const char *first = NULL;
    size_t flaky = 0;

    for (size_t i = 0; i < count; i++)
        if (jobs[i].flaky && !flaky++)
            first = jobs[i].name;
    if (flaky > 1)
        return xasprintf(", but %zu are flaky: '%s' and %zu more passed only on a retry", flaky,
                         first, flaky - 1);
    return flaky ? xasprintf(", but 1 is flaky: '%s' passed only on a retry", first) : xstrdup("");
}

static char *passing_reason(const struct result *result)
{
    const struct job_result *last = NULL;
    size_t count = 0;
    size_t passed = 0;
    size_t allowed = 0;

    VEC_EACH (job, &result->jobs) {
        if (job->side == SIDE_BEFORE)
            continue;
        last = job;
        count++;
        passed += job->verdict == VERDICT_PASSED;
        allowed += job_is_allowed(job);
    }
    if (passed == 1 && count == 1)
        return xstrdup(last->reason);
    AUTO_FREE char *caveat = jobs_flaky_words(result->jobs.items, result->jobs.count);
    if (passed == count)
        return xasprintf("all %zu jobs passed%s", passed, caveat);
    return xasprintf("%zu of %zu jobs passed%s; %zu did not, which allow-failure permits", passed,
                     count, caveat, allowed);
}

/* Whether a job that must pass did not run because of this one, directly or through others. */
static bool blocks_required(const struct result *result, const struct job_result *job)
{
    VEC_EACH (other, &result->jobs)
        if (other->blocked_by && other->side != SIDE_BEFORE &&
            text_same(other->blocked_by, job->name) &&
            (!other->allow_failure || blocks_required(result, other)))
            return true;
    return false;
}

static bool turns_red(const struct job_result *job, const struct result *run)
{
    return verdict_is_bad(job->verdict) &&
           (!job_is_allowed(job) || (run && blocks_required(run, job)));
}

const struct job_result *jobs_worst(const struct job_result *jobs, size_t count,
                                    const struct result *run)
{
    const struct job_result *worst = NULL;
    bool worst_is_red = false;

    for (size_t i = 0; i < count; i++) {
        bool red = turns_red(&jobs[i], run);

        if (red && jobs[i].first_red && !jobs[i].carried_from)
            return &jobs[i];
        if (!worst || (red == worst_is_red ? jobs[i].verdict < worst->verdict : red)) {
            worst = &jobs[i];
            worst_is_red = red;
        }
    }
    return worst;
}

enum state jobs_state(const struct job_result *jobs, size_t count)
{
    enum state furthest = STATE_WAITING;
    bool finished = true;

    for (size_t i = 0; i < count; i++) {
        finished &= jobs[i].state == STATE_FINISHED;
        furthest = MAX(furthest, MIN(jobs[i].state, STATE_RUNNING));
    }
    return finished ? STATE_FINISHED : furthest;
}

static void set_verdict(struct result *result)
{
    const struct job_result *worst = jobs_worst(result->jobs.items, result->jobs.count, result);

    result->exit_code = 0;
    if (worst && turns_red(worst, result)) {
        result->exit_code = worst->exit_code;
        result->verdict = worst->verdict;
        replace(&result->reason, result->jobs.count > 1
                                     ? xasprintf("job '%s': %s", worst->name, worst->reason)
                                     : xstrdup(worst->reason));
    } else if (result->jobs.count) {
        result->verdict = VERDICT_PASSED;
        replace(&result->reason, passing_reason(result));
    } else {
        result->verdict = VERDICT_SKIPPED;
        replace(&result->reason, xstrdup("no job applies to this event, so nothing was tested"));
    }
}

void result_conclude(struct result *result)
{
    result->gpu_seconds = 0;
    VEC_EACH (job, &result->jobs)
        result->gpu_seconds += isnan(job->gpu_seconds) ? 0 : job->gpu_seconds;
    result->state = jobs_state(result->jobs.items, result->jobs.count);
    if (result->state == STATE_FINISHED)
        set_verdict(result);
}
