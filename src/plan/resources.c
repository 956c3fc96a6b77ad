#include "plan/resources.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"
#include "plan/amounts.h"

/* Each of these gives 0 for an option that is not set. */
static long amount(const struct job *job, const char *option)
{
    return MAX(amount_parse(strmap_get(&job->slurm, option)), 0);
}

static long gpus(const struct job *job, const char *option)
{
    return MAX(gpu_list_count(strmap_get(&job->slurm, option)), 0);
}

static long gres(const struct job *job, const char *option)
{
    return MAX(gres_gpu_count(strmap_get(&job->slurm, option)), 0);
}

static long parts(long total, long each)
{
    return each ? howmany(total, each) : 0;
}

long job_gpus_per_task(const struct job *job)
{
    return MAX(gpus(job, "gpus-per-task"), gres(job, "tres-per-task"));
}

static long asked_gpus_per_node(const struct job *job)
{
    long by_socket = gpus(job, "gpus-per-socket") * MAX(amount(job, "sockets-per-node"), 1);
    long by_node = MAX(gpus(job, "gpus-per-node"), gres(job, "gres"));

    return MAX(by_node, by_socket);
}

long job_gpus_per_node(const struct job *job)
{
    return MAX(asked_gpus_per_node(job), job->node_gpus);
}

bool job_has_whole_nodes(const struct job *job)
{
    const char *exclusive = strmap_get(&job->slurm, "exclusive");

    /* With "user" or "mcs" it gets only what it asks for. */
    return job->node_gpus > 0 || text_same(exclusive, "") || text_same(exclusive, "topo");
}

bool job_may_have_gpus(const struct job *job)
{
    return job_gpus(job) > 0 || (job_has_whole_nodes(job) && job->node_gpus != 0);
}

static long asked_gpus_on(const struct job *job, long nodes)
{
    long tasks = amount(job, "ntasks");

    if (!tasks)
        tasks = nodes * MAX(amount(job, "ntasks-per-node"), 1);
    long by_task = tasks * job_gpus_per_task(job);
    long by_sharing = parts(amount(job, "ntasks"), amount(job, "ntasks-per-gpu"));
    long by_node = nodes * asked_gpus_per_node(job);
    long in_all = gpus(job, "gpus");
    return MAX(MAX(by_task, by_sharing), MAX(by_node, in_all));
}

static void node_range(const struct job *job, long *fewest, long *most)
{
    const char *nodes = strmap_get(&job->slurm, "nodes");
    const char *list = strmap_get(&job->slurm, "nodelist");

    if (nodes && node_range_parse(nodes, fewest, most))
        return;
    long for_tasks = parts(amount(job, "ntasks"), amount(job, "ntasks-per-node"));
    long by_node = asked_gpus_per_node(job);
    long for_gpus = by_node ? parts(gpus(job, "gpus"), by_node)
                            : parts(asked_gpus_on(job, 1), MAX(job->node_gpus, 0));
    long listed = list ? host_list_count(list) : 0;
    *fewest = *most = MAX(MAX(for_tasks, for_gpus), MAX(listed, 1));
}

long job_nodes(const struct job *job)
{
    long fewest;
    long most;

    node_range(job, &fewest, &most);
    return fewest;
}

long job_most_nodes(const struct job *job)
{
    long fewest;
    long most;

    node_range(job, &fewest, &most);
    return most;
}

long job_asked_gpus(const struct job *job)
{
    return asked_gpus_on(job, job_nodes(job));
}

long job_gpus(const struct job *job)
{
    return MAX(job_asked_gpus(job), job_nodes(job) * job->node_gpus);
}

long job_most_gpus(const struct job *job)
{
    long nodes = job_most_nodes(job);

    return MAX(asked_gpus_on(job, nodes), nodes * MAX(job->node_gpus, job->most_node_gpus));
}

void job_partitions(const struct job *job, struct strv *names)
{
    strv_split(names, text_or(strmap_get(&job->slurm, "partition"), ""), ",");
}

long job_time_limit(const struct job *job)
{
    const char *text = strmap_get(&job->slurm, "time");
    long seconds;

    return text && time_limit_parse(text, &seconds, NULL) == 0 ? seconds : UNKNOWN;
}

double job_gpu_hours(const struct job *job)
{
    long count = job_most_gpus(job);
    long seconds = job_time_limit(job);

    if (!count || job->carried)
        return 0;
    if (seconds == UNKNOWN)
        return INFINITY;
    /* Partners share one allocation, but each may be retried alone. */
    double allocations = (job->partner ? 0.5 : 1) + (double)MAX(job->retries, 0);
    return (double)count * (double)seconds * allocations / 3600;
}

double plan_gpu_hours(const struct plan *plan)
{
    double hours = 0;

    VEC_EACH (job, &plan->jobs)
        hours += job_gpu_hours(job);
    return hours;
}
