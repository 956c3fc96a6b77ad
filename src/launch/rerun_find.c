#include "launch/rerun_find.h"

#include "base/text.h"
#include "git/commits.h"
#include "launch/rerun_jobs.h"
#include "result/job_key.h"
#include "store/history.h"
#include "store/key.h"

void earlier_clear(struct earlier *earlier)
{
    run_clear(&earlier->run);
    result_clear(&earlier->result);
}

static char *successor_key(const char *id)
{
    return xasprintf("rerun-%s", id);
}

static int fail_unfinished(const char *id, struct error *err)
{
    return fail_as(err, ERROR_INPUT, "run %s has not ended; wait for it, or cancel it", id);
}

static int open_last(struct earlier *earlier, const struct store *store, const char *first,
                     struct error *err)
{
    AUTO_FREE char *id = xstrdup(first);

    for (;;) {
        AUTO_FREE char *key = successor_key(id);
        AUTO(strv) struct strv ids = {0};

        earlier->slot = key_runs(store, key, &ids);
        if (ids.count && key_is_pending(store, ids.items[0]))
            return fail_unfinished(ids.items[0], err);
        if (!ids.count || !(store_run_published(store, ids.items[0]) > 0))
            break;
        replace(&id, xstrdup(ids.items[0]));
    }
    int finished = run_open(&earlier->run, store, id, err) < 0
                       ? -1
                       : run_result(&earlier->run, &earlier->result, err);
    if (finished > 0 && earlier->result.jobs.count != earlier->run.spec.plan.jobs.count)
        return fail(err, "the result of run %s does not fit its plan", id);
    return finished == 0 ? fail_unfinished(id, err) : finished;
}

static void take_failure(struct job_result *known, const struct result *later)
{
    VEC_EACH (job, &later->jobs) {
        if (!text_same(job->name, known->name) || !text_same(job->target, known->target) ||
            job->carried_from || !verdict_blames_code(job->verdict))
            continue;
        job_result_clear(known);
        shape_copy(&job_result_shape, known, job);
        job_result_carry(known, later->run);
    }
}

/* Whether what a job does in the other run counts for the same job of ours. */
static bool tests_the_same(const struct result *ours, const struct origin *other, const char *mode)
{
    AUTO_FREE char *key = job_key_text(job_key_of(&ours->origin, ours->mode, NULL));
    AUTO_FREE char *its_key = job_key_text(job_key_of(other, mode, NULL));

    return other->commit && text_same(other->commit, ours->origin.commit) && !other->uncommitted &&
           !text_same(other->trigger, TRIGGER_SHELL) && text_same(key, its_key);
}

static bool has_job(const struct plan *plan, const char *name)
{
    VEC_EACH (job, &plan->jobs)
        if (job_has_name(job, name))
            return true;
    return false;
}

/* Such a run may have reported a failure already, and has no entry in the history to find it by. */
static int refuse_while_tested(const struct earlier *earlier, struct error *err)
{
    AUTO(strv) struct strv ids = {0};

    store_active_runs(&earlier->run.store, &ids, NULL);
    VEC_EACH (id, &ids) {
        AUTO(run) struct run run = {0};

        if (run_open(&run, &earlier->run.store, *id, NULL) < 0 || run_is_finished(&run) ||
            !tests_the_same(&earlier->result, &run.spec.origin, run.spec.plan.mode))
            continue;
        VEC_EACH (job, &earlier->result.jobs)
            if (job->verdict == VERDICT_PASSED && has_job(&run.spec.plan, job->name))
                return fail_as(err, ERROR_INPUT,
                               "run %s is testing the same commit; wait for it, or cancel it", *id);
    }
    return 0;
}

/* A pass that is carried over must not paint over a failure that the commit has had since. */
static void take_later_failures(struct earlier *earlier)
{
    struct result *result = &earlier->result;
    const struct store *store = &earlier->run.store;
    AUTO(history_reader) struct history_reader history = {0};
    AUTO(result) struct result other = {0};
    const char *oldest = result->run;

    VEC_EACH (job, &result->jobs)
        if (job->carried_from && run_id_time(job->carried_from) < run_id_time(oldest))
            oldest = job->carried_from;
    history_reader_open(&history, store, run_id_time(oldest), NULL);
    while (result->origin.commit && history_next_head(&history, &other)) {
        AUTO_FREE char *id = xstrdup(other.run);

        if (!tests_the_same(result, &other.origin, other.mode) || !history_load(store, id, &other))
            continue;
        VEC_EACH (job, &result->jobs)
            if (job->verdict == VERDICT_PASSED &&
                store_run_published(store, id) >
                    store_run_published(store, text_or(job->carried_from, result->run)))
                take_failure(job, &other);
    }
}

static int open_earlier(struct earlier *earlier, const struct store *store, const char *id,
                        struct error *err)
{
    /* In this order, since a run enters the history before it counts as finished. */
    if (open_last(earlier, store, id, err) < 0 || refuse_while_tested(earlier, err) < 0)
        return -1;
    take_later_failures(earlier);
    return 0;
}

/* Each leg of a workflow's matrix hears the comment, and must find its own run. */
static bool is_of_request(const struct run_spec *spec, const struct request *request)
{
    const struct origin *origin = &spec->origin;
    const struct plan *plan = &spec->plan;
    bool fits = text_same(origin->commit, request->origin.commit) &&
                text_same(origin->repository, request->origin.repository) &&
                text_same(origin->trigger, request->origin.trigger) &&
                text_same(origin->subfolder, request->origin.subfolder) &&
                text_same(origin->name, request->name) && plan->jobs.count && !plan->base_commit &&
                (!request->mode || text_same(plan->mode, request->mode)) &&
                (!request->target || text_same(plan->jobs.items->target, request->target));

    VEC_EACH (name, &request->jobs)
        fits = fits && has_job(plan, *name);
    VEC_EACH (name, &request->rerun_jobs)
        fits = fits && has_job(plan, *name);
    return fits;
}

/* `passed` has the keys of the jobs that newer runs have passed, and gets this one's. */
static bool has_work(const struct earlier *earlier, const struct request *request,
                     struct strmap *passed)
{
    const struct result *result = &earlier->result;

    VEC_EACH (job, &result->jobs) {
        AUTO_FREE char *key = job_key_label(result, job->name, job->target, NULL);

        if (job->verdict == VERDICT_PASSED)
            strmap_set(passed, key, "");
        else if (!strmap_get(passed, key))
            return true;
    }
    return request->rerun_jobs.count;
}

static int find_on_commit(struct earlier *earlier, const struct store *store,
                          const struct request *request, struct error *err)
{
    const char *commit = request->origin.commit;
    AUTO(strv) struct strv ids = {0};
    AUTO(strmap) struct strmap passed = {0};
    bool any = false;

    if (store_runs(store, &ids, err) < 0)
        return -1;
    for (size_t i = ids.count; i-- > 0;) {
        AUTO(run) struct run run = {0};

        if (run_open(&run, store, ids.items[i], NULL) < 0 || !is_of_request(&run.spec, request))
            continue;
        if (open_earlier(earlier, store, run.id, err) < 0)
            return -1;
        if (has_work(earlier, request, &passed))
            return 0;
        any = true;
    }
    if (any)
        return fail_as(err, ERROR_INPUT,
                       "every job has passed on commit %s; name those to run again, as in "
                       "'/slurm-ci rerun JOB'",
                       git_short_id(commit).text);
    return fail_as(err, ERROR_INPUT, "commit %s has no run%s to repeat; comment '/slurm-ci run'",
                   git_short_id(commit).text, request->rerun_jobs.count ? " of those jobs" : "");
}

int rerun_find(struct earlier *earlier, const struct store *store, const struct request *request,
               struct error *err)
{
    const char *name = request->origin.rerun_of;
    AUTO_FREE char *id = name ? store_find_run(store, name, err) : NULL;
    AUTO(strmap) struct strmap passed = {0};

    if (!name)
        return find_on_commit(earlier, store, request, err);
    if (!id || open_earlier(earlier, store, id, err) < 0)
        return fail_kind(err, ERROR_INPUT);
    if (has_work(earlier, request, &passed))
        return 0;
    return fail_as(err, ERROR_INPUT, "every job of run %s has passed%s%s; name those to run again",
                   id, text_same(id, earlier->run.id) ? "" : " by run ",
                   text_same(id, earlier->run.id) ? "" : earlier->run.id);
}

int rerun_claim(const struct run *run, const struct earlier *earlier, struct error *err)
{
    AUTO_FREE char *key = successor_key(earlier->run.id);
    int won = key_claim(run, key, earlier->slot, err);

    if (won == 0)
        return fail_as(err, ERROR_INPUT, "run %s is being run again already", earlier->run.id);
    return won < 0 ? -1 : 0;
}
