/* Files that appear in a folder all together or not at all. All zeros is an unused one. */
#pragma once

#include "base/error.h"

struct staging {
    char *path; /* an empty, hidden folder to fill */
    char *target;
};

/* The target may exist, and is not made yet. Opening again discards what was staged. */
int staging_open(struct staging *staging, const char *target, struct error *err);
/* Moves all into the target, or nothing if one of the names is taken there. */
int staging_commit(const struct staging *staging, struct error *err);
void staging_clear(struct staging *staging);
