#include "plan/compare.h"

#include <string.h>
#include <sys/param.h>

#include "plan/amounts.h"
#include "plan/resources.h"
#include "plan/site_limits.h"

/* No step of a job file can have this in its name. */
#define ROUND_MARK " (round "

static bool has_metrics(const struct job *job)
{
    VEC_EACH (step, &job->steps)
        if (step->metrics.count)
            return true;
    return false;
}

static void repeat_steps(struct job *job, long rounds)
{
    __typeof__(job->steps) once = job->steps;

    job->steps.items = NULL;
    job->steps.count = 0;
    VEC_EACH (step, &once) {
        *VEC_PUSH(&job->steps) = *step;
        for (long round = 2; step->metrics.count && round <= rounds; round++) {
            struct step *again = VEC_PUSH(&job->steps);

            shape_copy(&step_shape, again, step);
            again->repeat = true;
            replace(&again->name, xasprintf("%s" ROUND_MARK "%ld)", step->name, round));
        }
    }
    free(once.items);
}

bool step_name_is_repeat(const char *name)
{
    return name && strstr(name, ROUND_MARK);
}

/* The job's own time is that of one side and one round. */
static void scale_time_limit(struct job *job, long rounds, const struct site *site)
{
    long time = job_time_limit(job);

    if (time == UNKNOWN)
        return;
    time *= 2 * rounds;
    AUTO_FREE char *text =
        time_limit_format(site->limits.time == UNKNOWN ? time : MIN(time, site->limits.time));
    strmap_set(&job->slurm, "time", text);
}

static void prefix_with_side(char **name, enum side side)
{
    replace(name, xasprintf("%s/%s", side_names[side], *name));
}

static void assign_side(struct job *job, enum side side, long rounds, const struct site *site)
{
    const char *own = side_names[side];

    job->side = side;
    if (has_metrics(job)) {
        job->partner = xstrdup(job->name);
        prefix_with_side(&job->partner, side == SIDE_BEFORE ? SIDE_AFTER : SIDE_BEFORE);
        repeat_steps(job, rounds);
        scale_time_limit(job, rounds, site);
    }
    prefix_with_side(&job->name, side);
    prefix_with_side(&job->base, side);
    prefix_with_side(&job->group, side);
    VEC_EACH (need, &job->needs)
        prefix_with_side(need, side);
    replace(&job->workspace,
            job->workspace ? xasprintf("%s.%s", own, job->workspace) : xstrdup(own));
}

int plan_compare(struct plan *plan, long rounds, const struct site *site, struct error *err)
{
    size_t count = plan->jobs.count;

    plan->fail_fast = false; /* a comparison is about which jobs are red on each side */
    for (size_t i = 0; i < count; i++) {
        struct job *copy = VEC_PUSH(&plan->jobs);

        shape_copy(&job_shape, copy, &plan->jobs.items[i]);
    }
    for (size_t i = 0; i < 2 * count; i++)
        assign_side(&plan->jobs.items[i], i < count ? SIDE_BEFORE : SIDE_AFTER, rounds, site);
    return limits_check_plan(site, plan, err);
}
