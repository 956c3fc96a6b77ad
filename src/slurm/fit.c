#include "slurm/fit.h"

#include "base/clock.h"
#include "plan/amounts.h"
#include "plan/resources.h"
#include "slurm/setup.h"

static int fits(const struct job *job, const struct cluster *cluster,
                const struct partition *partition, struct error *err)
{
    const char *least = strmap_get(&job->slurm, "time-min");
    long time = job_time_limit(job);

    if (least && time_limit_parse(least, &time, err) < 0)
        return -1;
    if (partition->max_time != UNKNOWN && time > partition->max_time &&
        !setup_qos_has_flag(cluster, &job->slurm, "PartitionTimeLimit"))
        return fail(err, "it asks for %s, and the time limit of partition '%s' is %s",
                    duration_text((double)time).text, partition->name,
                    duration_text((double)partition->max_time).text);
    if (partition->max_nodes != UNKNOWN && job_nodes(job) > partition->max_nodes &&
        !setup_qos_has_flag(cluster, &job->slurm, "PartitionMaxNodes"))
        return fail(err, "it asks for %ld nodes, and partition '%s' allows a job %ld",
                    job_nodes(job), partition->name, partition->max_nodes);
    return 0;
}

int job_fits(const struct job *job, const struct cluster *cluster,
             const struct partitions *partitions, struct error *err)
{
    AUTO(strv) struct strv names = {0};
    size_t too_small = 0;

    job_partitions(job, &names);
    VEC_EACH (partition, partitions)
        if (names.count ? strv_has(&names, partition->name) : partition->is_default)
            too_small += fits(job, cluster, partition, err) < 0;
    return too_small && too_small >= names.count ? -1 : 0;
}
