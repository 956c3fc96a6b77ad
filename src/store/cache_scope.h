/* The rule of trust for caches. Runs share one only within a scope: the default branch, another
 * branch, a pull request, a fork's pull request, or the runs by hand on a branch. */
#pragma once

#include "store/run.h"

/* Equal exactly for two origins of one repository and scope. Not for people to read. */
char *cache_scope(const struct origin *origin);
/* For people, as in "on the default branch". */
char *cache_scope_words(const struct origin *origin);
/* Whether such a run has nothing to do with any cache. */
bool cache_is_shunned(const struct origin *origin);

/* $SLURM_CI_CACHE. Where the run must start cold, it is the run's own. A shell has that of its
 * earlier run. */
char *cache_folder(const struct run *run);
/* Makes it, and keeps gc from it while the run lasts. */
int cache_folder_make(const struct run *run, struct error *err);
