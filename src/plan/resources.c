#include "plan/resources.h"

#include <math.h>
#include <sys/param.h>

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

long job_gpus_per_node(const struct job *job)
{
    long by_socket = gpus(job, "gpus-per-socket") * MAX(amount(job, "sockets-per-node"), 1);
    long by_node = MAX(gpus(job, "gpus-per-node"), gres(job, "gres"));

    return MAX(by_node, by_socket);
}

static void node_range(const struct job *job, long *fewest, long *most)
{
    const char *nodes = strmap_get(&job->slurm, "nodes");
    const char *list = strmap_get(&job->slurm, "nodelist");

    if (nodes && node_range_parse(nodes, fewest, most))
        return;
    long for_tasks = parts(amount(job, "ntasks"), amount(job, "ntasks-per-node"));
    long for_gpus = parts(gpus(job, "gpus"), job_gpus_per_node(job));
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

static long gpus_on(const struct job *job, long nodes)
{
    long tasks = amount(job, "ntasks");

    if (!tasks)
        tasks = nodes * MAX(amount(job, "ntasks-per-node"), 1);
    long by_task = tasks * MAX(gpus(job, "gpus-per-task"), gres(job, "tres-per-task"));
    long by_sharing = parts(amount(job, "ntasks"), amount(job, "ntasks-per-gpu"));
    long by_node = nodes * job_gpus_per_node(job);
    long in_all = gpus(job, "gpus");
    return MAX(MAX(by_task, by_sharing), MAX(by_node, in_all));
}

long job_gpus(const struct job *job)
{
    return gpus_on(job, job_nodes(job));
}

long job_most_gpus(const struct job *job)
{
    return gpus_on(job, job_most_nodes(job));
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

    if (!count)
        return 0;
    /* Partners share one allocation. */
    return seconds == UNKNOWN ? INFINITY
                              : (double)count * (double)seconds / (job->partner ? 7200 : 3600);
}

double plan_gpu_hours(const struct plan *plan)
{
    double hours = 0;

    VEC_EACH (job, &plan->jobs)
        hours += job_gpu_hours(job);
    return hours;
}
