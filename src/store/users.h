/* Who uses a folder that gc might remove: a mark for each, in a folder `users` inside it. */
#pragma once

#include "store/store.h"

/* `run` is the id of a run, which counts until it is over. NULL is a person, who counts for a day.
 */
void users_add(const char *folder, const char *run);
/* Whether any of them still counts. */
bool users_remain(const struct store *store, const char *folder);
/* Forgets those that do not, but for the last to come. Returns when that was; 0 for none. */
double users_prune(const struct store *store, const char *folder);
