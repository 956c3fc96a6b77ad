#include "plan/shared_paths.h"

#include <fnmatch.h>
#include <stdint.h>

#include "base/keys.h"
#include "base/text.h"
#include "plan/variable.h"

/* One job stands for its shards, with the second shard besides. */
struct user {
    const struct job *job;
    const char *written;
    char *path; /* with the variables that are known by now */
    long base;  /* its number in struct order */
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

/* Which jobs come before which, directly or through others. Jobs with one base share a number. */
struct order {
    const struct plan *plan;
    struct keys bases;
    size_t words;   /* in a row */
    uint64_t *rows; /* for each base, a bit for each that it needs */
    bool *known;    /* whether that row is filled in */
    size_t *first;  /* the first job of each base, and then the number of jobs */
};

static void order_clear(struct order *order)
{
    keys_clear(&order->bases);
    free(order->rows);
    free(order->known);
    free(order->first);
}

static long number_of(struct order *order, const char *base)
{
    return keys_number(&order->bases, &base, 1, true);
}

static void order_init(struct order *order, const struct plan *plan)
{
    size_t most = plan->jobs.count;

    *order = (struct order){plan, .words = most / 64 + 1};
    order->rows = xcalloc(most * order->words, sizeof(*order->rows));
    order->known = xcalloc(most, sizeof(*order->known));
    order->first = xcalloc(most + 1, sizeof(*order->first));
    for (size_t i = 0; i < most; i++)
        order->first[number_of(order, plan->jobs.items[i].base) + 1] = i + 1;
}

static const uint64_t *needed_by(struct order *order, long base)
{
    uint64_t *row = order->rows + (size_t)base * order->words;

    for (size_t i = order->first[base]; !order->known[base] && i < order->first[base + 1]; i++) {
        const struct job *job = &order->plan->jobs.items[i];

        for (size_t n = 0; job->shard <= 0 && n < job->needs.count; n++) {
            long need = number_of(order, job->needs.items[n]);
            const uint64_t *further = needed_by(order, need);

            row[need / 64] |= UINT64_C(1) << need % 64;
            for (size_t word = 0; word < order->words; word++)
                row[word] |= further[word];
        }
    }
    order->known[base] = true;
    return row;
}

static bool needs(struct order *order, const struct user *user, const struct user *other)
{
    return needed_by(order, user->base)[other->base / 64] >> other->base % 64 & 1;
}

static bool collide(struct order *order, const struct user *a, const struct user *b)
{
    if (a->job == b->job || (*a->path != '/' && !text_same(a->job->workspace, b->job->workspace)))
        return false;
    if (a->base == b->base ? a->job->max_parallel == 1 : needs(order, a, b) || needs(order, b, a))
        return false;
    return text_same(a->path, b->path) || fnmatch(a->path, b->path, FNM_PATHNAME) == 0 ||
           fnmatch(b->path, a->path, FNM_PATHNAME) == 0;
}

void plan_warn_of_shared_paths(const struct plan *plan, const struct notifier *notifier)
{
    VEC(struct user) users = {0};
    AUTO(order) struct order order;

    order_init(&order, plan);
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

        user->base = number_of(&order, user->job->base);
        while (other < user && !collide(&order, other, user))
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
