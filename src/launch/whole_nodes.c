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

    job_partitions(job, &names);
    VEC_EACH (partition, partitions)
        if (names.count ? strv_has(&names, partition->name) : partition->is_default)
            most = MAX(most, partition->gpus_per_node);
    return most;
}

void whole_nodes_clear(struct whole_nodes *whole)
{
    free(whole->asked);
    partitions_clear(&whole->partitions);
}

int whole_nodes_check_job(struct whole_nodes *whole, struct job *job, struct error *err)
{
    const char *name = text_or(strmap_get(&job->slurm, "clusters"), CLUSTER_LOCAL);
    struct cluster cluster = cluster_named(whole->cluster, name);

    if (!limits_gpus(&whole->site->limits) || !job_has_whole_nodes(job) ||
        job->node_gpus != UNKNOWN)
        return 0;
    /* A silent controller is the engine's to bear, and the run's real cost counts later. */
    if (!text_same(whole->asked, name))
        cluster_partitions(&cluster, true, &whole->partitions, NULL);
    replace(&whole->asked, xstrdup(name));
    job->most_node_gpus = most_node_gpus(job, &whole->partitions);
    if (limits_apply_to_job(whole->site, job, err) < 0)
        return fail_context(err, "with the %ld GPUs of each 'exclusive' node", job->most_node_gpus);
    return 0;
}

int whole_nodes_check(struct cluster *cluster, const struct site *site, struct plan *plan,
                      struct error *err)
{
    AUTO(whole_nodes) struct whole_nodes whole = {cluster, site};

    VEC_EACH (job, &plan->jobs)
        if (whole_nodes_check_job(&whole, job, err) < 0)
            return fail_context(err, "job '%s'", job->name);
    return whole.asked ? limits_check_plan(site, plan, err) : 0;
}
