#include <math.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/signals.h"
#include "base/text.h"
#include "engine/baseline.h"
#include "engine/internal.h"
#include "result/run_verdict.h"

/* How long a job that has recorded its end may keep its own verdict once the run is cancelled. */
static const double CANCEL_GRACE = 1.5;

static void start_result(struct engine *engine)
{
    const struct run *run = engine->run;
    struct result *result = shape_init(&result_shape, &engine->result);

    result->format = RESULT_FORMAT;
    result->run = xstrdup(run->id);
    shape_copy(&origin_shape, &result->origin, &run->spec.origin);
    result->mode = xstrdup(run->spec.plan.mode);
    result->created = clock_format(run_id_time(run->id));
    result->comparison.base = xstrdup(run->spec.plan.base_commit);
    result->comparison.expect_red_green = run->spec.plan.expect_red_green;
    while (result->jobs.count < engine->count)
        shape_push(&job_result_shape, &result->jobs);
}

struct engine *engine_create(const struct run *run, const struct site *site,
                             struct cluster *cluster, const struct engine_hooks *hooks)
{
    struct engine *engine = xcalloc(1, sizeof(*engine));
    AUTO_FREE char *spec = run_path(run, RUN_SPEC);
    double age = hooks->read_only ? NAN : file_age(spec);

    *engine = (struct engine){run, site, cluster, *hooks, .count = run->spec.plan.jobs.count};
    engine->created = file_time(spec);
    engine->file_clock = clock_now() - (isnan(age) ? clock_wall() : engine->created + age);
    engine->tasks = xcalloc(engine->count, sizeof(*engine->tasks));
    engine->baselines = baselines_create(run);
    start_result(engine);
    for (size_t i = 0; i < engine->count; i++)
        engine->tasks[i] =
            (struct task){i, &run->spec.plan.jobs.items[i], &engine->result.jobs.items[i]};
    needs_link(engine);
    EACH_TASK (task, engine) {
        prepare_look(engine, task);
        task_load(engine, task);
    }
    engine_look(engine);
    return engine;
}

void engine_destroy(struct engine *engine)
{
    if (!engine)
        return;
    EACH_TASK (task, engine)
        task_clear(task);
    free(engine->tasks);
    free(engine->job_sets);
    baselines_destroy(engine->baselines);
    free(engine->cancel_reason);
    free(engine->busy_reason);
    result_clear(&engine->result);
    slurm_jobs_clear(&engine->listing);
    strv_clear(&engine->past_names);
    strv_clear(&engine->job_limit.gone);
    free(engine);
}

void engine_look(struct engine *engine)
{
    if (engine->finished)
        return;
    /* Looked for first, so that every job's outcome is there if it is. */
    bool finished = run_is_finished(engine->run);
    EACH_TASK (task, engine) {
        prepare_look(engine, task);
        task_load(engine, task);
    }
    fail_fast_look(engine);
    if (finished)
        finish_load(engine);
}

void engine_ask(struct engine *engine)
{
    if (!engine->finished && text_same(engine->run->spec.sandbox, current_sandbox()) &&
        isfinite(query_due(engine)))
        query_slurm(engine);
}

static void cancel_tasks(struct engine *engine, enum verdict verdict, const char *reason)
{
    EACH_TASK (task, engine)
        task_cancel(engine, task, verdict, reason,
                    clock_now() - engine->cancelled_at > CANCEL_GRACE);
}

static void notice_cancel(struct engine *engine)
{
    if (engine->cancelled_at)
        return;
    engine->cancel_reason = run_cancel_reason(engine->run);
    EACH_TASK (task, engine)
        if (task->result->verdict == VERDICT_REFUSED && !engine->cancel_reason)
            engine->cancel_reason = xasprintf("Slurm refused job '%s'", task->job->name);
    if (engine->cancel_reason)
        engine->cancelled_at = clock_now();
}

void engine_cancel(struct engine *engine, const char *reason)
{
    run_request_cancel(engine->run, reason, NULL);
    notice_cancel(engine);
    if (!engine->cancelled_at) {
        engine->cancel_reason = xstrdup(reason);
        engine->cancelled_at = clock_now();
    }
}

static void ask_if_due(struct engine *engine)
{
    double timeout = engine->cluster->timeout;

    if (clock_now() < query_due(engine))
        return;
    if (engine->cancelled_at)
        engine->cluster->timeout = 1.5;
    query_slurm(engine);
    engine->cluster->timeout = timeout;
}

static bool lacks_id(const struct task *task)
{
    return attempt_is_live(&task->attempt) && !task->attempt.id &&
           attempt_phase(&task->attempt) != PHASE_STOPPING;
}

/* Returns whether there is more to do at once. */
static bool move_tasks(struct engine *engine)
{
    bool waiting = false;
    int signals = signals_count();

    look_at_tasks(engine);
    EACH_TASK (task, engine)
        if (lacks_id(task))
            submit_look(engine, task);
    notice_cancel(engine);
    if (engine->cancelled_at) {
        cancel_tasks(engine, VERDICT_CANCELLED, engine->cancel_reason);
        query_cancel(engine);
    }
    ask_if_due(engine);
    EACH_TASK (task, engine) {
        if (lacks_id(task))
            submit_resolve(engine, task);
        if (attempt_is_live(&task->attempt))
            conclude_if_over(engine, task);
    }
    notice_cancel(engine);
    if (!engine->cancelled_at)
        fail_fast_stop_others(engine);
    EACH_TASK (task, engine)
        waiting |= task_is_waiting(task);
    query_cancel(engine);
    if (!waiting || signals_count() != signals) /* a stop must not wait behind sbatch */
        return waiting;
    notice_cancel(engine);
    return !engine->cancelled_at && submit_ready(engine);
}

/* A sandbox's jobs end with it, and no other cluster may be asked about them. */
static void end_with_sandbox(struct engine *engine)
{
    const char *reason = "the sandbox ended before the run did";

    cancel_tasks(engine, VERDICT_INFRASTRUCTURE, reason);
    EACH_TASK (task, engine) {
        if (!attempt_is_live(&task->attempt))
            continue;
        task_stop(task, VERDICT_INFRASTRUCTURE, false, reason);
        task->attempt.cancel_sent = true;
        engine->unreachable_since = clock_now();
        conclude_if_over(engine, task);
    }
}

bool engine_can_step(const struct run *run)
{
    const char *sandbox = run->spec.sandbox;

    return text_same(sandbox, current_sandbox()) || (sandbox && !file_exists(sandbox));
}

/* Many jobs, or none running for a while, are looked at less often. */
static double look_pause(const struct engine *engine)
{
    double base = engine->site->poll_interval;
    double quiet = clock_now() - fmax(engine->backoff_start, engine->began_preparing);
    double watched = 0;
    bool running = false;

    EACH_TASK (task, engine) {
        watched += attempt_is_live(&task->attempt) && !attempt_has_ended(&task->attempt);
        running |= attempt_has_started(&task->attempt);
    }
    if (!running && !engine->cancelled_at && quiet > 10)
        base = fmax(base, 0.5);
    return fmax(base, fmin(base * watched / 8, 2));
}

double engine_step(struct engine *engine)
{
    bool more = false;
    bool done = true;

    if (engine->finished)
        return INFINITY;
    if (!engine_can_step(engine->run)) {
        engine_look(engine);
        return 1;
    }
    if (text_same(engine->run->spec.sandbox, current_sandbox()))
        more = move_tasks(engine);
    else
        end_with_sandbox(engine);
    EACH_TASK (task, engine)
        done &= task->result->state == STATE_FINISHED;
    if (done) {
        fail_fast_look(engine);
        finish_run(engine);
    }
    if (engine->finished || more)
        return engine->finished ? INFINITY : 0;
    return fmax(fmin(look_pause(engine), query_due(engine) - clock_now()), 0.001);
}

const struct result *engine_result(struct engine *engine)
{
    struct result *result = &engine->result;

    if (engine->finished)
        return result;
    /* The run has no verdict until its archive and its result are stored. */
    result_conclude(result);
    if (result->state == STATE_FINISHED) {
        result->state = STATE_RUNNING;
        result->verdict = VERDICT_NONE;
        result->exit_code = UNKNOWN;
        replace(&result->reason, NULL);
    }
    return result;
}

unsigned engine_version(const struct engine *engine)
{
    return engine->version;
}
