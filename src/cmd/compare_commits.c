#include "cmd/compare_commits.h"

#include "git/commits.h"

static char *resolve(const char *revision, struct error *err)
{
    char *commit = git_resolve(".", revision, err);

    return commit || !git_is_commit_id(revision) ? commit : xstrdup(revision);
}

int commit_pair_choose(struct commit_pair *pair, const struct strv *operands,
                       const struct trigger *trigger, struct error *err)
{
    if (operands->count >= 2 && (pair->base = resolve(operands->items[0], err))) {
        pair->operands = 2;
        pair->head = resolve(operands->items[1], err);
        return pair->head ? 0 : -1;
    }
    if (trigger->base) {
        pair->base = xstrdup(trigger->base);
        pair->head = xstrdup(trigger->origin.commit);
        return 0;
    }
    if (operands->count >= 2)
        return -1;
    return fail(err,
                "outside a pull request, name two commits, as in 'slurm-ci compare main HEAD'");
}

void commit_pair_clear(struct commit_pair *pair)
{
    free(pair->base);
    free(pair->head);
}
