/* Which cluster has an attempt's job. Mostly sbatch has said so. If it has not, the job is on one
 * of those that it was sent to; or, where a wrapper may have routed it, on any. */
#include "base/mark.h"
#include "base/text.h"
#include "engine/internal.h"
#include "slurm/setup.h"
#include "store/clusters.h"

void locate_set(struct engine *engine, struct attempt *attempt, const char *cluster)
{
    if (!cluster || attempt->cluster)
        return;
    attempt->cluster = xstrdup(cluster);
    if (engine->hooks.read_only || text_same(cluster, CLUSTER_LOCAL))
        return;
    clusters_note_use(&engine->run->store, cluster);
    mark_set(attempt->folder, ATTEMPT_CLUSTER, cluster);
}

void locate_read(struct attempt *attempt)
{
    if (!attempt->cluster)
        attempt->cluster = mark_get(attempt->folder, ATTEMPT_CLUSTER);
}

const char *locate_expected(const struct job *job, const char *cluster)
{
    return text_or(cluster, text_or(strmap_get(&job->slurm, "clusters"), CLUSTER_LOCAL));
}

const char *locate_possible(const struct job *job, const char *cluster)
{
    return !cluster && setup_has_wrapper() ? "all" : locate_expected(job, cluster);
}

struct cluster locate_cluster(const struct engine *engine, const struct attempt *attempt)
{
    return cluster_named(engine->cluster, attempt->slurm.cluster);
}
