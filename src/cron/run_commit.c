#include "cron/run_commit.h"

#include <errno.h>

#include "base/file.h"
#include "git/checkout.h"
#include "launch/budget.h"

int run_commit_begin(struct run *run, const struct cron *cron, const struct remote *remote,
                     const char *trigger, const char *commit, struct error *err)
{
    if (run_begin(run, cron->store, err) < 0)
        return -1;
    run->spec.origin.trigger = xstrdup(trigger);
    run->spec.origin.repository = xstrdup(remote->name);
    run->spec.origin.commit = xstrdup(commit);
    run->spec.workspace = run_path(run, RUN_WORKSPACE);
    run->spec.lease = UNKNOWN;
    return 0;
}

static enum run_commit_outcome attempt(struct run *run, struct cron *cron, struct remote *remote,
                                       const struct order *order, bool may_be_empty,
                                       struct error *err)
{
    struct run_spec *spec = &run->spec;
    AUTO_FREE char *mirror = remote_mirror(remote, spec->origin.commit, NULL, err);
    struct git_access access;

    spec->origin.event = xstrdup(order->event.name);
    if (!mirror || remote_access(remote, &access, err) < 0 ||
        git_checkout(&access, mirror, spec->origin.commit, spec->workspace, err) < 0)
        return START_FAILED;
    if (cron->plan(cron, run, order, err) < 0)
        return START_BROKEN;
    if (!spec->plan.jobs.count && !may_be_empty) {
        fail(err,
             "no job of the job file runs on the event '%s'; add it to a job's 'on', or name "
             "the jobs",
             order->event.name);
        return START_EMPTY;
    }
    errno = 0;
    if (cron->publish(cron, run, order, err) == 0)
        return START_DONE;
    if (errno == EDQUOT)
        return START_HELD;
    return errno == EINVAL ? START_BROKEN : START_FAILED;
}

enum run_commit_outcome run_commit(struct run *run, struct cron *cron, struct remote *remote,
                                   const struct order *order, bool may_be_empty, struct error *err)
{
    enum run_commit_outcome outcome = attempt(run, cron, remote, order, may_be_empty, err);

    if (outcome != START_DONE)
        run_remove(cron->store, run->id, NULL);
    return outcome;
}

bool run_commit_recover(const struct cron *cron, const char *id)
{
    if (!run_id_is_valid(id))
        return false;
    AUTO_FREE char *spec = store_run_path(cron->store, id, RUN_SPEC);
    if (file_size(spec) != UNKNOWN || errno != ENOENT)
        return true;
    run_remove(cron->store, id, NULL);
    return false;
}

bool run_commit_is_held(const struct cron *cron, const struct plan *held)
{
    return held->jobs.count && budget_check(cron->store, &cron->site->limits, held, NULL) < 0;
}
