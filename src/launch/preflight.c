#include "launch/preflight.h"

#include "base/text.h"
#include "slurm/fit.h"

static int fail_unknown(const char *name, const struct partitions *partitions, struct error *err)
{
    AUTO(strv) struct strv names = {0};

    VEC_EACH (partition, partitions)
        strv_push(&names, partition->name);
    AUTO_FREE char *list = strv_join(&names, ", ");
    return fail(err, "there is no partition '%s'; this cluster has: %s", name, list);
}

int preflight_check_job(const struct job *job, const struct partitions *partitions,
                        struct error *err)
{
    AUTO(strv) struct strv wanted = {0};

    strv_split(&wanted, text_or(strmap_get(&job->slurm, "partition"), ""), ",");
    VEC_EACH (name, &wanted) {
        bool found = false;

        VEC_EACH (partition, partitions)
            found |= text_same(partition->name, *name);
        if (!found)
            return fail_unknown(*name, partitions, err);
    }
    /* A QOS may lift a partition's limits. */
    if (strmap_get(&job->slurm, "qos") || job_fits(job, partitions, err) == 0)
        return 0;
    return fail(err, "the job could never start: %s; ask for less, or choose another partition",
                err->text);
}

int preflight_check(struct cluster *cluster, const struct plan *plan, struct error *err)
{
    AUTO(partitions) struct partitions partitions = {0};
    bool named = false;

    if (cluster_present(err) < 0)
        return -1;
    VEC_EACH (job, &plan->jobs)
        named = named || strmap_get(&job->slurm, "partition") || strmap_get(&job->slurm, "time");
    if (!named || cluster_partitions(cluster, false, &partitions, NULL) < 0 || !partitions.count)
        return 0;
    VEC_EACH (job, &plan->jobs)
        if (preflight_check_job(job, &partitions, err) < 0)
            return plan->jobs.count > 1 ? fail_context(err, "job '%s'", job->name) : -1;
    return 0;
}
