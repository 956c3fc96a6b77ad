/* Slurm cancels a job that it cannot launch and may not requeue, and its record then reads just as
 * after a scancel. What tells the two apart is found elsewhere. */
#include <unistd.h>

#include "base/dir.h"
#include "base/text.h"
#include "engine/internal.h"
#include "engine/slurm_messages.h"

bool launch_was_cancelled(const struct attempt *attempt)
{
    return !attempt_has_started(attempt) && attempt_phase(attempt) != PHASE_STOPPING &&
           attempt->slurm.nodes && text_same(attempt->slurm.state, "CANCELLED");
}

/* Slurm's daemons cancel under their own user, which only accounting keeps. */
static long cancelled_by(const struct engine *engine, const struct attempt *attempt)
{
    AUTO(slurm_jobs) struct slurm_jobs jobs = {0};
    AUTO(strv) struct strv ids = {0};
    struct cluster cluster = locate_cluster(engine, attempt);

    strv_push(&ids, attempt->slurm.id);
    cluster_accounting_jobs(&cluster, &ids, "", &jobs, NULL);
    /* So short a job is at first stored without its name. */
    VEC_EACH (job, &jobs)
        if (job->submit_time == attempt->slurm.submit_time)
            return job->cancelled_by;
    return UNKNOWN;
}

char *launch_fault(const struct engine *engine, const struct attempt *attempt)
{
    struct cluster cluster = locate_cluster(engine, attempt);

    if (!launch_was_cancelled(attempt))
        return NULL;
    /* The node was in service when it got the job. A health check drains it in its own words. */
    AUTO_FREE char *drained = cluster_drain_reason(&cluster, attempt->slurm.nodes);
    if (drained)
        return xasprintf("the node's prolog or health check failed: %s", drained);

    /* The node may be back by now. */
    AUTO_FREE char *log = attempt_slurm_log(engine->run, attempt->folder);
    dir_refresh(attempt->folder);
    if (slurm_messages_prolog_failed(log))
        return xstrdup("the node's prolog failed: the cluster's own set-up before each job");

    long user = cancelled_by(engine, attempt);
    if (user == UNKNOWN || user == (long)getuid())
        return NULL;
    return xasprintf("the job's launch failed: the cluster cancelled it, as user %ld", user);
}
