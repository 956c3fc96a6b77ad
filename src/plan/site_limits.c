#include "plan/site_limits.h"

#include <math.h>

#include "base/clock.h"
#include "plan/amounts.h"
#include "plan/resources.h"

static int check_hours(const struct site *site, double hours, struct error *err)
{
    /* A sum of thirds may end a hair above a limit that it meets exactly. */
    if (hours > site->limits.gpu_hours_per_run + 1e-6)
        return fail(err,
                    "it could cost %g GPU-hours, over the limit 'gpu-hours-per-run: %g' in '%s'",
                    hours, site->limits.gpu_hours_per_run, site->path);
    return 0;
}

static int apply_time_limit(const struct site *site, struct job *job, struct error *err)
{
    long limit = site->limits.time;

    if (limit == UNKNOWN)
        return 0;
    if (!strmap_get(&job->slurm, "time")) {
        AUTO_FREE char *text = time_limit_format(limit);

        strmap_set(&job->slurm, "time", text);
    }
    long time = job_time_limit(job);
    if (time == UNKNOWN || time > limit)
        return fail(err, "it asks for %s, over the limit 'time: %s' in '%s'",
                    time == UNKNOWN ? "unlimited time" : duration_text((double)time).text,
                    duration_text((double)limit).text, site->path);
    return 0;
}

int limits_apply_to_job(const struct site *site, struct job *job, struct error *err)
{
    const struct limits *limits = &site->limits;

    if (limits->nodes != UNKNOWN && job_most_nodes(job) > limits->nodes)
        return fail(err, "it asks for %ld nodes, over the limit 'nodes: %ld' in '%s'",
                    job_most_nodes(job), limits->nodes, site->path);
    if (limits->gpus != UNKNOWN && job_most_gpus(job) > limits->gpus)
        return fail(err, "it asks for %ld GPUs, over the limit 'gpus: %ld' in '%s'",
                    job_most_gpus(job), limits->gpus, site->path);
    if (apply_time_limit(site, job, err) < 0)
        return -1;
    double hours = job_gpu_hours(job);
    if (isinf(hours) && !(isnan(limits->gpu_hours_per_run) && isnan(limits->gpu_hours_per_day)))
        return fail(err, "it needs a 'time' (or --time), since '%s' limits GPU-hours", site->path);
    if (check_hours(site, hours, err) == 0)
        return 0;
    return job->retries > 0 ? fail_context(err, "with its 'retries'") : -1;
}

int limits_check_plan(const struct site *site, const struct plan *plan, struct error *err)
{
    return check_hours(site, plan_gpu_hours(plan), err) < 0 ? fail_context(err, "the run") : 0;
}
