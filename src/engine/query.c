/* Asking Slurm: rarely, and for all of a run's jobs at once. */
#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/mark.h"
#include "base/signals.h"
#include "base/text.h"
#include "engine/internal.h"
#include "engine/names.h"
#include "store/history.h"

/* Slurm keeps a record even of some jobs that sbatch was refused. */
static bool is_refusal(const struct slurm_job *job)
{
    return text_same(job->state, "FAILED") && !job->nodes;
}

/* The name has our token, and the listing only our user's jobs: a reused id cannot match. */
static const struct slurm_job *find(const struct slurm_jobs *jobs, const struct attempt *attempt)
{
    VEC_EACH (job, jobs)
        if ((attempt->id ? text_same(job->id, attempt->id) : !is_refusal(job)) &&
            text_same(job->name, attempt->intent.name))
            return job;
    return NULL;
}

static void take_record(struct engine *engine, struct task *task, const struct slurm_job *job)
{
    struct attempt *attempt = &task->attempt;

    if (job && !attempt->id) {
        attempt_set_id(attempt, xstrdup(job->id));
        if (!engine->hooks.read_only)
            mark_set(attempt->folder, ATTEMPT_QUEUED, job->id);
    }
    slurm_job_clear(&attempt->slurm);
    attempt->answered_at = engine->asked_at;
    if (job)
        shape_copy(&slurm_job_shape, &attempt->slurm, job);
    if (attempt_has_left_slurm(attempt))
        attempt_enter_at(attempt, PHASE_ENDING, engine->asked_at);
    task_update_result(engine, task);
}

static void note_silence(struct engine *engine, const struct error *err)
{
    if (engine->unreachable_since || engine->hooks.read_only)
        return;
    engine->unreachable_since =
        fmin(engine_since(engine, engine->run->folder, RUN_UNREACHABLE), clock_now());
    notify(&engine->hooks.notifier, "Slurm does not answer (%s); still trying", err->text);
}

static void note_answer(struct engine *engine)
{
    AUTO_FREE char *mark = run_path(engine->run, RUN_UNREACHABLE);

    if (!engine->hooks.read_only)
        unlink(mark);
    if (engine->unreachable_since)
        notify(&engine->hooks.notifier, "Slurm answers again");
    engine->unreachable_since = 0;
}

void query_slurm(struct engine *engine)
{
    AUTO(slurm_jobs) struct slurm_jobs recalled = {0};
    AUTO(strv) struct strv purged = {0};
    int signals = signals_count();
    struct error err;

    engine->asked_at = clock_now();
    engine->backoff_start = engine->backoff_start ? engine->backoff_start : engine->asked_at;
    slurm_jobs_clear(&engine->listing);
    int asked = cluster_jobs(engine->cluster, engine->run->id, &engine->listing, &err);
    EACH_TASK (task, engine)
        if (query_wants_answer(&task->attempt) && task->attempt.id &&
            !find(&engine->listing, &task->attempt))
            strv_push(&purged, task->attempt.id);
    if (asked < 0) {
        if (signals_count() == signals && !engine->cancelled_at)
            note_silence(engine, &err);
        return;
    }
    note_answer(engine);
    /* Accounting is a second opinion: without it, the script's own records decide. */
    if (purged.count)
        cluster_accounting_jobs(engine->cluster, &purged, engine->run->id, &recalled, NULL);
    if (signals_count() != signals)
        return;
    EACH_TASK (task, engine) {
        if (!query_wants_answer(&task->attempt))
            continue;
        const struct slurm_job *job = find(&engine->listing, &task->attempt);
        const struct slurm_job *stored = job ? NULL : find(&recalled, &task->attempt);
        take_record(engine, task, stored && slurm_is_over(stored) ? stored : job);
    }
}

static bool is_name_in_use(const struct engine *engine, const char *name)
{
    EACH_TASK (task, engine)
        if (attempt_is_live(&task->attempt) && text_same(task->attempt.intent.name, name))
            return true;
    return false;
}

void query_cancel(struct engine *engine)
{
    AUTO(strv) struct strv names = {0};
    struct error err;

    EACH_TASK (task, engine) {
        struct attempt *attempt = &task->attempt;

        if (attempt_phase(attempt) == PHASE_STOPPING && !attempt->cancel_sent) {
            attempt->cancel_sent = true;
            if (!slurm_is_over(&attempt->slurm))
                strv_push(&names, attempt->intent.name);
        }
    }
    VEC_EACH (job, &engine->listing)
        if (!slurm_is_over(job) && strv_has(&engine->past_names, job->name) &&
            !is_name_in_use(engine, job->name))
            strv_push(&names, job->name);
    if (!names.count)
        return;
    slurm_jobs_clear(&engine->listing);

    /* The runner gives a cancelled step ten seconds in all. */
    double timeout = engine->cluster->timeout;
    engine->cluster->timeout = 4 + (double)names.count / 20;
    if (cluster_cancel(engine->cluster, &names, &err) < 0)
        notify(&engine->hooks.notifier,
               "could not cancel in Slurm (%s); the job will end by itself, and 'slurm-ci gc' "
               "takes it off the queue",
               err.text);
    engine->cluster->timeout = timeout;
}

int engine_sweep(const struct store *store, struct cluster *cluster, struct error *err)
{
    AUTO(slurm_jobs) struct slurm_jobs jobs = {0};
    AUTO(strv) struct strv names = {0};

    if (cluster_jobs(cluster, "", &jobs, err) < 0)
        return -1;
    VEC_EACH (job, &jobs) {
        AUTO_FREE char *id = names_run_of(job->name);

        if (id && !slurm_is_over(job) &&
            (store_run_is_finished(store, id) || history_has(store, id)))
            strv_push(&names, job->name);
    }
    return names.count && cluster_cancel(cluster, &names, err) < 0 ? -1 : (int)names.count;
}
