/* The two commits of `compare`: which they are, and a checkout of each. */
#pragma once

#include "cli/context.h"
#include "github/trigger.h"

struct commit_pair {
    char *base;
    char *head;
    size_t operands; /* how many of them named the commits: 2 or 0 */
};

/* From the first two operands, or else from the pull request that the trigger has. */
int commit_pair_choose(struct commit_pair *pair, const struct strv *operands,
                       const struct trigger *trigger, struct error *err);
/* Checks the commit out into `folder`: from the repository here, or where that is too shallow to
 * have it, from its remote. */
int commit_check_out(const struct context *context, const struct origin *origin, const char *commit,
                     const char *folder, struct error *err);
void commit_pair_clear(struct commit_pair *pair);
