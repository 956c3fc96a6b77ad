/* The two commits of `compare`: which they are. */
#pragma once

#include "github/trigger.h"

struct commit_pair {
    char *base;
    char *head;
    size_t operands; /* how many of them named the commits: 2 or 0 */
};

/* From the first two operands, or else from the pull request that the trigger has. */
int commit_pair_choose(struct commit_pair *pair, const struct strv *operands,
                       const struct trigger *trigger, struct error *err);
void commit_pair_clear(struct commit_pair *pair);
