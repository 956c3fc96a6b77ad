#include "plan/shared_paths.h"

#include <fnmatch.h>

#include "base/text.h"
#include "plan/variable.h"

/* One job stands for its shards, with the second shard besides. */
struct user {
    const struct job *job;
    const char *written;
    char *path; /* with the variables that are known by now */
};

static char *expand(const char *pattern, const struct job *job, const struct step *step)
{
    AUTO(strmap) struct strmap values = {0};
    AUTO(strv) struct strv names = {0};
    AUTO_FREE char *shard = xasprintf("%ld", job->shard > 0 ? job->shard : 0);

    /* One that is not known may differ between any two jobs. */
    variable_names(pattern, &names);
    VEC_EACH (name, &names)
        strmap_set(&values, *name, job->name);
    strmap_merge(&values, &job->env);
    strmap_merge(&values, &step->env);
    strmap_set(&values, "SLURM_CI_SHARD", shard);
    strmap_set(&values, "SLURM_CI_SHARD_NAME", text_or(job->shard_name, shard));
    strmap_set(&values, "SLURM_CI_VARIANT", text_or(job->variant, ""));
    strmap_set(&values, "SLURM_CI_MODE", "mode");
    strmap_set(&values, "SLURM_CI_RUN", "run");
    return variable_expand(pattern, &values, "");
}

static bool needs(const struct plan *plan, const struct job *job, const char *base)
{
    AUTO(strv) struct strv needed = {0};

    strv_extend(&needed, &job->needs);
    for (size_t i = 0; i < needed.count; i++)
        VEC_EACH (other, &plan->jobs)
            if (other->shard <= 0 && text_same(other->base, needed.items[i]))
                VEC_EACH (need, &other->needs)
                    if (!strv_has(&needed, *need))
                        strv_push(&needed, *need);
    return strv_has(&needed, base);
}

static bool collide(const struct plan *plan, const struct user *a, const struct user *b)
{
    if (a->job == b->job || (*a->path != '/' && !text_same(a->job->workspace, b->job->workspace)))
        return false;
    if (fnmatch(a->path, b->path, FNM_PATHNAME) != 0 &&
        fnmatch(b->path, a->path, FNM_PATHNAME) != 0 && !text_same(a->path, b->path))
        return false;
    if (text_same(a->job->base, b->job->base))
        return a->job->max_parallel != 1;
    return !needs(plan, a->job, b->job->base) && !needs(plan, b->job, a->job->base);
}

void plan_warn_of_shared_paths(const struct plan *plan, const struct notifier *notifier)
{
    VEC(struct user) users = {0};

    VEC_EACH (job, &plan->jobs) {
        for (size_t i = 0; job->shard <= 1 && i < job->steps.count; i++) {
            const struct step *step = &job->steps.items[i];

            VEC_EACH (pattern, &step->junit)
                *VEC_PUSH(&users) = (struct user){job, *pattern, expand(*pattern, job, step)};
            VEC_EACH (metric, &step->metrics)
                if (metric->file)
                    *VEC_PUSH(&users) =
                        (struct user){job, metric->file, expand(metric->file, job, step)};
        }
    }
    VEC_EACH (user, &users) {
        const struct user *other = users.items;

        while (other < user && !collide(plan, other, user))
            other++;
        if (other < user)
            notify(notifier,
                   "jobs '%s' and '%s' may run at the same time, and both read '%s'; write it "
                   "below $SLURM_CI_OUT, so that neither can be judged by the other's file",
                   other->job->name, user->job->name, user->written);
    }
    VEC_EACH (user, &users)
        free(user->path);
    free(users.items);
}
