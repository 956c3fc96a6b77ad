/* Asking Slurm: rarely, and for all of a run's jobs on a cluster at once. */
#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/mark.h"
#include "base/signals.h"
#include "base/text.h"
#include "engine/internal.h"
#include "engine/names.h"
#include "slurm/allocation.h"
#include "slurm/setup.h"
#include "store/clusters.h"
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

    if (job)
        locate_set(engine, attempt, job->cluster);
    if (job && !attempt->id) {
        attempt_set_id(attempt, xstrdup(job->id));
        if (!engine->hooks.read_only)
            mark_set(attempt->folder, ATTEMPT_QUEUED, job->id);
    }
    slurm_job_clear(&attempt->slurm);
    attempt->answered_at = engine->asked_at;
    if (job)
        shape_copy(&slurm_job_shape, &attempt->slurm, job);
    const struct cluster cluster = locate_cluster(engine, attempt);
    attempt->seen_spent = job && !engine->hooks.read_only && !engine->cancelled_at &&
                                  allocation_is_spent(&cluster, job)
                              ? attempt->seen_spent + 1
                              : 0;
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

/* One round of questions, in which each cluster is asked once at most. */
struct round {
    struct strv answered;
    struct strv silent;
    struct error why; /* the last was silent */
    VEC(struct task *) forgotten;
};

static void round_clear(struct round *round)
{
    strv_clear(&round->answered);
    strv_clear(&round->silent);
    free(round->forgotten.items);
}

/* Adds the run's jobs on the clusters of `list` to the listing. Returns whether all answered. */
static bool ask(struct engine *engine, struct round *round, const char *list)
{
    AUTO(strv) struct strv names = {0};
    bool whole = true;

    if (strv_has(&round->silent, list))
        return false;
    if (setup_find_clusters(engine->cluster, list, &names, &round->why) < 0) {
        strv_push(&round->silent, list);
        return false;
    }
    VEC_EACH (name, &names) {
        if (!strv_has(&round->answered, *name) && !strv_has(&round->silent, *name)) {
            int asked = cluster_add_jobs(engine->cluster, *name, engine->run->id, &engine->listing,
                                         &round->why);

            strv_push(asked < 0 ? &round->silent : &round->answered, *name);
            if (asked == 0 && !engine->hooks.read_only)
                clusters_note_use(&engine->run->store, *name);
        }
        whole &= strv_has(&round->answered, *name);
    }
    return whole;
}

/* Returns whether the listing now tells if Slurm has the job. */
static bool look_for(struct engine *engine, struct round *round, struct task *task)
{
    struct attempt *attempt = &task->attempt;

    locate_read(attempt);
    bool whole = ask(engine, round, locate_expected(task->job, attempt->cluster));
    if (whole && !find(&engine->listing, attempt)) {
        AUTO_FREE char *queued = mark_get(attempt->folder, ATTEMPT_QUEUED);

        /* A cluster that it has no reason to be on holds it up only if it has begun to run. */
        whole = ask(engine, round, locate_possible(task->job, attempt->cluster)) || queued ||
                !attempt->id;
    }
    return whole || find(&engine->listing, attempt);
}

/* Accounting is a second opinion: without it, the script's own records decide. */
static void recall(struct engine *engine, const struct round *round, struct slurm_jobs *jobs)
{
    AUTO(strv) struct strv ids = {0};

    VEC_EACH (task, &round->forgotten)
        if ((*task)->attempt.id)
            strv_push(&ids, (*task)->attempt.id);
    VEC_EACH (name, &round->answered) {
        struct cluster cluster = cluster_named(engine->cluster, *name);
        AUTO(slurm_jobs) struct slurm_jobs found = {0};

        cluster_accounting_jobs(&cluster, &ids, engine->run->id, &found, NULL);
        slurm_jobs_move(jobs, &found, *name);
    }
}

void query_slurm(struct engine *engine)
{
    AUTO(round) struct round round = {0};
    AUTO(slurm_jobs) struct slurm_jobs recalled = {0};
    int signals = signals_count();
    bool silent = false;

    engine->asked_at = clock_now();
    engine->backoff_start = engine->backoff_start ? engine->backoff_start : engine->asked_at;
    slurm_jobs_clear(&engine->listing);
    EACH_TASK (task, engine) {
        if (!query_wants_answer(&task->attempt))
            continue;
        bool told = look_for(engine, &round, task);
        if (signals_count() != signals)
            return;
        const struct slurm_job *job = find(&engine->listing, &task->attempt);
        if (job)
            take_record(engine, task, job);
        else if (told)
            *VEC_PUSH(&round.forgotten) = task;
        silent |= !told;
    }
    if (!silent)
        note_answer(engine);
    else if (!engine->cancelled_at)
        note_silence(engine, &round.why);
    recall(engine, &round, &recalled);
    if (signals_count() != signals)
        return;
    VEC_EACH (task, &round.forgotten) {
        const struct slurm_job *stored = find(&recalled, &(*task)->attempt);

        take_record(engine, *task, stored && slurm_is_over(stored) ? stored : NULL);
    }
}

static bool is_name_in_use(const struct engine *engine, const char *name)
{
    EACH_TASK (task, engine)
        if (attempt_is_live(&task->attempt) && text_same(task->attempt.intent.name, name))
            return true;
    return false;
}

/* Goes on to the other clusters when one fails. */
static int cancel_on(struct cluster *cluster, const struct strv *clusters, const struct strv *names,
                     struct error *err)
{
    int status = 0;

    VEC_EACH (name, clusters) {
        struct cluster one = cluster_named(cluster, *name);

        /* The runner gives a cancelled step ten seconds in all. */
        one.timeout = 4 + (double)names->count / 20;
        status |= cluster_cancel(&one, names, err);
        cluster->use_commands = one.use_commands;
    }
    return status;
}

void query_cancel(struct engine *engine)
{
    AUTO(strv) struct strv names = {0};
    AUTO(strv) struct strv lists = {0};
    AUTO(strv) struct strv clusters = {0};
    struct error err;

    EACH_TASK (task, engine) {
        struct attempt *attempt = &task->attempt;

        if (attempt_phase(attempt) != PHASE_STOPPING || attempt->cancel_sent)
            continue;
        attempt->cancel_sent = true;
        if (slurm_is_over(&attempt->slurm))
            continue;
        locate_read(attempt);
        strv_push(&names, attempt->intent.name);
        strv_push(&lists, locate_expected(task->job, attempt->cluster));
        strv_push(&lists, locate_possible(task->job, attempt->cluster));
    }
    VEC_EACH (job, &engine->listing) {
        if (!slurm_is_over(job) && strv_has(&engine->past_names, job->name) &&
            !is_name_in_use(engine, job->name)) {
            strv_push(&names, job->name);
            strv_push(&lists, job->cluster);
        }
    }
    if (!names.count)
        return;
    slurm_jobs_clear(&engine->listing);

    struct cluster hurried = *engine->cluster;
    hurried.timeout = 4;
    AUTO_FREE char *list = strv_join(&lists, ",");
    int found = setup_find_clusters(&hurried, list, &clusters, &err);
    if (cancel_on(engine->cluster, &clusters, &names, &err) < 0 || found < 0)
        notify(&engine->hooks.notifier,
               "could not cancel in Slurm (%s); the job will end by itself, and 'slurm-ci gc' "
               "takes it off the queue",
               err.text);
}

static int sweep(const struct store *store, struct cluster *cluster, const char *name,
                 struct error *err)
{
    AUTO(slurm_jobs) struct slurm_jobs jobs = {0};
    AUTO(strv) struct strv names = {0};

    if (cluster_add_jobs(cluster, name, "", &jobs, err) < 0)
        return -1;
    VEC_EACH (job, &jobs) {
        AUTO_FREE char *id = names_run_of(job->name);

        if (id && !slurm_is_over(job) &&
            (store_run_is_finished(store, id) || history_has(store, id)))
            strv_push(&names, job->name);
    }
    struct cluster one = cluster_named(cluster, name);
    return cluster_cancel(&one, &names, err) < 0 ? -1 : (int)names.count;
}

int engine_sweep(const struct store *store, struct cluster *cluster, struct error *err)
{
    AUTO(strv) struct strv used = {0};
    AUTO(strv) struct strv names = {0};
    int total = 0;

    strv_push(&used, CLUSTER_LOCAL);
    clusters_used(store, &used);
    AUTO_FREE char *list = strv_join(&used, ",");
    bool failed = setup_find_clusters(cluster, list, &names, err) < 0;
    VEC_EACH (name, &names) {
        int count = sweep(store, cluster, *name, err);

        failed |= count < 0;
        total += count;
    }
    return failed ? -1 : total;
}
