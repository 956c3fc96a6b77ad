/* fail-fast. The first job to end red is named by a mark in the run's folder, so that all processes
 * agree on it, whatever the others come to while they are being stopped. */
#include <math.h>

#include "base/mark.h"
#include "base/text.h"
#include "engine/internal.h"
#include "result/run_verdict.h"

/* What a rerun has carried over must not stop the jobs that it runs again. */
static bool is_red(const struct job_result *job)
{
    return job->state == STATE_FINISHED && verdict_is_bad(job->verdict) && !job_is_allowed(job) &&
           !job->carried_from;
}

/* Seconds after the run was created. A job that never ran has only just ended. */
static double end_of(const struct job_result *job)
{
    double end = NAN;

    VEC_EACH (attempt, &job->attempts)
        end = attempt->submitted + attempt->queue_seconds + attempt->run_seconds;
    return isnan(end) ? INFINITY : end;
}

/* A pass of `poll` may find several at once. */
static const struct task *earliest_red(const struct engine *engine)
{
    const struct task *first = NULL;

    EACH_TASK (task, engine)
        if (is_red(task->result) && (!first || end_of(task->result) < end_of(first->result)))
            first = task;
    return first;
}

void fail_fast_look(struct engine *engine)
{
    const struct run *run = engine->run;
    const struct task *red =
        run->spec.plan.fail_fast && !engine->first_red ? earliest_red(engine) : NULL;

    if (!red)
        return;
    AUTO_FREE char *ours = xasprintf("%zu", red->index);
    /* Where a cancel has made the jobs red, none of them is the cause. */
    AUTO_FREE char *cancel = run_cancel_reason(run);
    bool may_choose = !cancel && !engine->cancelled_at && !engine->hooks.read_only;
    if (may_choose)
        mark_set(run->folder, RUN_FIRST_RED, ours);
    AUTO_FREE char *mark = mark_get(run->folder, RUN_FIRST_RED);
    long index = text_count(text_or(mark, may_choose ? ours : NULL));
    if (index == UNKNOWN || (size_t)index >= engine->count)
        return;
    struct task *first = &engine->tasks[index];
    task_load(engine, first);
    if (!is_red(first->result))
        return;
    engine->first_red = first;
    first->result->first_red = true;
    engine->version++;
}

bool fail_fast_ends(const struct engine *engine, const struct task *task)
{
    return engine->first_red && !task->job->always;
}

void fail_fast_stop_others(struct engine *engine)
{
    fail_fast_look(engine);
    if (!engine->first_red)
        return;
    AUTO_FREE char *reason = xasprintf("stopped by fail-fast, because job '%s' did not pass",
                                       engine->first_red->job->name);
    needs_settle(engine);
    EACH_TASK (task, engine)
        if (fail_fast_ends(engine, task))
            task_cancel(engine, task, VERDICT_CANCELLED, reason, false);
}

bool fail_fast_is_at_stake(const struct engine *engine, const struct task *task)
{
    if (!engine->run->spec.plan.fail_fast || engine->first_red || task->job->allow_failure ||
        retry_is_left(task, RETRY_FAILED))
        return false;
    VEC_EACH (step, &task->attempt.records.steps)
        if (step->exit_code > 0)
            return true;
    return false;
}
