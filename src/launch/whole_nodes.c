#include "launch/whole_nodes.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"
#include "plan/resources.h"
#include "plan/site_limits.h"

static bool limits_gpus(const struct limits *limits)
{
    return limits->gpus != UNKNOWN || !isnan(limits->gpu_hours_per_run) ||
           !isnan(limits->gpu_hours_per_day);
}

static long most_node_gpus(const struct job *job, const struct partitions *partitions)
{
    AUTO(strv) struct strv names = {0};
    long most = 0;

    strv_split(&names, text_or(strmap_get(&job->slurm, "partition"), ""), ",");
    VEC_EACH (partition, partitions)
        if (names.count ? strv_has(&names, partition->name) : partition->is_default)
            most = MAX(most, partition->gpus_per_node);
    return most;
}

int whole_nodes_check(struct cluster *cluster, const struct site *site, struct plan *plan,
                      struct error *err)
{
    AUTO(partitions) struct partitions partitions = {0};

    if (!limits_gpus(&site->limits))
        return 0;
    VEC_EACH (job, &plan->jobs) {
        if (!job_has_whole_nodes(job) || job->node_gpus != UNKNOWN)
            continue;
        /* A silent controller is the engine's to bear, and the run's real cost counts later. */
        if (!partitions.count && cluster_partitions(cluster, true, &partitions, NULL) < 0)
            return 0;
        job->most_node_gpus = most_node_gpus(job, &partitions);
        if (limits_apply_to_job(site, job, err) < 0)
            return fail_context(err, "job '%s', with the %ld GPUs of each 'exclusive' node",
                                job->name, job->most_node_gpus);
    }
    return partitions.count ? limits_check_plan(site, plan, err) : 0;
}
