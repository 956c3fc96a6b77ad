#include "launch/shell_origin.h"

#include <math.h>

#include "base/text.h"
#include "result/run_verdict.h"
#include "store/workspace.h"
#include "watch/watch.h"

static int check_place(const struct run *run, struct error *err)
{
    AUTO_FREE char *earlier = run_shell_of(run);

    if (earlier)
        return fail(err, "run %s is itself a shell, for run %s", run->id, earlier);
    if (run->spec.sandbox && !current_sandbox())
        return fail(err, "run %s was in a sandbox; use 'slurm-ci sandbox -- slurm-ci shell %s'",
                    run->id, run->id);
    if (!run->spec.sandbox && current_sandbox())
        return fail(err, "run %s was on the real cluster; leave the sandbox first", run->id);
    if (!run->spec.plan.jobs.count)
        return fail(err, "run %s has no jobs", run->id);
    return 0;
}

/* A job that was only cancelled or refused has the least to show. */
static int interest(const struct job_result *job)
{
    if (!verdict_is_bad(job->verdict))
        return 0;
    return verdict_blames_code(job->verdict) ? 3 - job_is_allowed(job) : 1;
}

static int fail_undecided(const struct shell_origin *origin, struct error *err)
{
    AUTO(strv) struct strv names = {0};

    VEC_EACH (job, &origin->run.spec.plan.jobs)
        if (!strv_has(&names, job->group))
            strv_push(&names, job->group);
    AUTO_FREE char *list = strv_join(&names, ", ");
    return fail(err, "no job of run %s is red%s; name one of: %s", origin->run.id,
                origin->result.state == STATE_FINISHED ? "" : " so far", list);
}

static int choose_job(struct shell_origin *origin, const char *name, struct error *err)
{
    const struct run *run = &origin->run;

    if (watch_check_chosen(run, name, err) < 0)
        return -1;
    for (size_t i = 0; i < run->spec.plan.jobs.count && i < origin->result.jobs.count; i++) {
        const struct job *job = &run->spec.plan.jobs.items[i];
        const struct job_result *outcome = &origin->result.jobs.items[i];

        if (job_has_name(job, name) &&
            (!origin->job || interest(outcome) > interest(origin->outcome))) {
            origin->job = job;
            origin->outcome = outcome;
        }
    }
    if (!origin->job || (!name && !interest(origin->outcome) && run->spec.plan.jobs.count > 1))
        return fail_undecided(origin, err);
    if (origin->outcome->state != STATE_FINISHED)
        return fail(err, "job '%s' is still %s; use 'slurm-ci wait %s' or 'cancel' first",
                    origin->job->name, state_names[origin->outcome->state], run->id);
    return 0;
}

/* The first that failed; else the last that began, as when the job reached its time limit. */
static size_t likely_step(const struct job_result *outcome)
{
    size_t last = 0;

    for (size_t i = 0; i < outcome->steps.count; i++) {
        if (verdict_is_bad(outcome->steps.items[i].verdict))
            return i;
        if (!isnan(outcome->steps.items[i].started))
            last = i;
    }
    return last;
}

static int choose_step(struct shell_origin *origin, const char *name, struct error *err)
{
    const struct job *job = origin->job;
    size_t likely = likely_step(origin->outcome);
    AUTO(strv) struct strv names = {0};

    for (size_t i = 0; i < job->steps.count; i++) {
        origin->step = &job->steps.items[i];
        if (name ? text_same(origin->step->name, name) : i == likely)
            return 0;
        strv_push(&names, origin->step->name);
    }
    AUTO_FREE char *list = strv_join(&names, ", ");
    return fail(err, "job '%s' has no step '%s'; it has: %s", job->name, text_or(name, ""), list);
}

int shell_origin_fail_gone(const struct shell_origin *origin, struct error *err)
{
    const char *why = origin->job->lasting ? "has gone to a later run, or was removed" : "is gone";

    if (origin->job->workspace && !origin->outcome->attempts.count &&
        !origin->outcome->carried_from)
        why = "is not there, since the job never got that far";
    return fail(err, "the workspace of job '%s' (%s) %s; run the job again first",
                origin->job->name, origin->workspace, why);
}

static int find_job(struct shell_origin *origin, struct context *context, const char *run,
                    const char *job, struct error *err)
{
    if (context_open_run(context, run, &origin->run, err) < 0 ||
        check_place(&origin->run, err) < 0 ||
        watch_peek(&origin->run, context, false, &origin->result, err) < 0)
        return -1;
    return choose_job(origin, job, err);
}

/* A rerun that works in a carried job's files may have taken them from the earlier run. */
static bool has_only_result(const struct shell_origin *origin)
{
    AUTO_FREE char *folder = run_workspace(&origin->run, origin->job);

    return origin->outcome->carried_from && !text_same(origin->outcome->workspace, folder);
}

static int follow_carried(struct shell_origin *origin, struct context *context, struct error *err)
{
    AUTO(shell_origin) struct shell_origin rerun = *origin;

    *origin = (struct shell_origin){0};
    if (find_job(origin, context, rerun.outcome->carried_from, rerun.job->name, err) < 0)
        return fail_context(err, "job '%s' was carried over", rerun.job->name);
    return 0;
}

int shell_origin_find(struct shell_origin *origin, struct context *context,
                      const struct shell_request *request, struct error *err)
{
    if (find_job(origin, context, text_or(request->run, ""), request->job, err) < 0 ||
        (has_only_result(origin) && follow_carried(origin, context, err) < 0) ||
        choose_step(origin, request->step, err) < 0)
        return -1;
    origin->workspace = run_workspace(&origin->run, origin->job);
    return workspace_has_files(&origin->run, origin->job) ? 0 : shell_origin_fail_gone(origin, err);
}

void shell_origin_clear(struct shell_origin *origin)
{
    run_clear(&origin->run);
    result_clear(&origin->result);
    free(origin->workspace);
}
