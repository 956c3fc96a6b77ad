/* The site's `limits.jobs`: how many jobs all runs of the state folder may have in Slurm at once.
 *
 * They are counted from the runs' folders, under a lock that is held until the new jobs have their
 * intents. An attempt of a run that nobody watches may have left Slurm with no trace in its folder.
 * So a run that has only others to wait for asks Slurm, as rarely as if its job were queued. */
#include <math.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/mark.h"
#include "base/text.h"
#include "engine/internal.h"
#include "slurm/setup.h"

static const struct lock_rules lock_rules = {STORE_JOBS_LOCK, .patience = 120};
static const double COUNT_PAUSE = 1;
/* Slurm counts a job for a moment after its last record. */
static const double END_DELAY = 1;
/* No sbatch is waited for as long. */
static const double SUBMIT_PATIENCE = 180;

/* A job of another run. */
struct other {
    char *name;
    char *clusters; /* where it may be; NULL while it may be on its way there */
};

struct others {
    struct other *items;
    size_t count;
};

static void others_clear(struct others *others)
{
    VEC_EACH (other, others) {
        free(other->name);
        free(other->clusters);
    }
    free(others->items);
}

static bool has_left(const struct engine *engine, const char *folder, const struct records *records)
{
    return !isnan(records->ended) &&
           clock_now() - engine_moment(engine, folder, ATTEMPT_RECORDS) > END_DELAY;
}

/* The two sides of a comparison are one Slurm job. */
static bool is_counted(const struct others *others, const char *name)
{
    VEC_EACH (other, others)
        if (text_same(other->name, name))
            return true;
    return false;
}

static void add_attempt(const struct engine *engine, const struct job *job, const char *folder,
                        struct others *others)
{
    AUTO_FREE char *intent_path = path_join(folder, ATTEMPT_INTENT);
    AUTO_FREE char *outcome = path_join(folder, ATTEMPT_OUTCOME);
    AUTO_FREE char *records_path = path_join(folder, ATTEMPT_RECORDS);
    AUTO(records) struct records records = {0};
    struct intent intent = {0};

    if (file_exists(outcome))
        return;
    dir_refresh(folder);
    AUTO_FREE char *id = mark_get(folder, ATTEMPT_QUEUED);
    AUTO_FREE char *cluster = mark_get(folder, ATTEMPT_CLUSTER);
    bool arrived =
        id || clock_now() - engine_moment(engine, folder, ATTEMPT_INTENT) > SUBMIT_PATIENCE;
    const char *where = id ? locate_expected(job, cluster) : locate_possible(job, cluster);

    records_init(&records, job->steps.count);
    records_read(&records, records_path);
    shape_load(&intent_shape, &intent, intent_path, NULL);
    if (intent.name && !is_counted(others, intent.name) && !has_left(engine, folder, &records) &&
        !strv_has(&engine->job_limit.gone, intent.name))
        *VEC_PUSH(others) = (struct other){xstrdup(intent.name), arrived ? xstrdup(where) : NULL};
    shape_clear(&intent_shape, &intent);
}

static void add_run(const struct engine *engine, const struct run *run, struct others *others)
{
    AUTO_FREE char *jobs = run_path(run, RUN_JOBS);
    AUTO(strv) struct strv begun = {0};

    dir_refresh(jobs);
    dir_list(jobs, &begun, NULL);
    VEC_EACH (name, &begun) {
        AUTO_FREE char *job = path_join(jobs, *name);
        AUTO(strv) struct strv attempts = {0};
        size_t index = (size_t)text_count(*name);

        dir_list(job, &attempts, NULL);
        if (index >= run->spec.plan.jobs.count || !attempts.count)
            continue;
        AUTO_FREE char *latest = attempt_folder(run, index, (long)attempts.count);
        add_attempt(engine, &run->spec.plan.jobs.items[index], latest, others);
    }
}

static void find_others(const struct engine *engine, struct others *others)
{
    const struct store *store = &engine->run->store;
    AUTO(strv) struct strv ids = {0};

    store_active_runs(store, &ids, NULL);
    VEC_EACH (id, &ids) {
        AUTO(run) struct run run = {0};

        if (!text_same(*id, engine->run->id) && !store_run_is_finished(store, *id) &&
            run_open(&run, store, *id, NULL) == 0 && text_same(run.spec.sandbox, current_sandbox()))
            add_run(engine, &run, others);
    }
}

static long count_own(struct engine *engine)
{
    AUTO(strv) struct strv names = {0};

    EACH_TASK (task, engine) {
        const struct attempt *attempt = &task->attempt;

        /* Another process may be moving this run on too. */
        if (task_is_waiting(task))
            task_load(engine, task);
        if (attempt_is_live(attempt) && !has_left(engine, attempt->folder, &attempt->records) &&
            !strv_has(&names, attempt->intent.name))
            strv_push(&names, attempt->intent.name);
    }
    return (long)names.count;
}

static bool is_listed(const struct slurm_jobs *jobs, const char *name)
{
    VEC_EACH (job, jobs)
        if (text_same(job->name, name) && !slurm_is_over(job))
            return true;
    return false;
}

static void ask_which_are_gone(struct engine *engine, const struct others *others)
{
    AUTO(strv) struct strv clusters = {0};
    AUTO(slurm_jobs) struct slurm_jobs jobs = {0};

    VEC_EACH (other, others)
        if (other->clusters &&
            setup_find_clusters(engine->cluster, other->clusters, &clusters, NULL) < 0)
            return;
    VEC_EACH (name, &clusters)
        if (cluster_add_jobs(engine->cluster, *name, "", &jobs, NULL) < 0)
            return;
    VEC_EACH (other, others)
        if (other->clusters && !is_listed(&jobs, other->name))
            strv_push(&engine->job_limit.gone, other->name);
}

static void wait_for_others(struct engine *engine, const struct others *others)
{
    struct job_limit *limit = &engine->job_limit;
    double now = clock_now();

    if (now < limit->ask_at)
        return;
    if (!limit->alone_since)
        limit->alone_since = now;
    limit->ask_at = now + fmax(fmin(fmax(2 * (now - limit->alone_since), 1), 60),
                               engine->site->min_query_interval);
    ask_which_are_gone(engine, others);
}

long job_limit_room(struct engine *engine, struct lock *lock)
{
    struct job_limit *limit = &engine->job_limit;
    long most = engine->site->limits.jobs;
    AUTO(others) struct others others = {0};

    if (most == UNKNOWN)
        return (long)engine->count;
    /* Where the lock cannot be written, the attempt cannot be either, and says so. */
    if (clock_now() < limit->count_at ||
        lock_take(lock, engine->run->store.home, &lock_rules, NULL) == 0)
        return 0;
    long own = count_own(engine);
    if (own < most)
        find_others(engine, &others);
    long room = most - own - (long)others.count;
    if (room > 0 || own) {
        limit->alone_since = 0;
    } else {
        lock_clear(lock);
        wait_for_others(engine, &others);
    }
    if (room <= 0)
        limit->count_at = clock_now() + COUNT_PAUSE;
    return room;
}
