/* The runs that use a folder that gc might remove: a mark for each, in its folder `users`. */
#pragma once

#include "store/store.h"

/* The run of that id counts until it is over. */
void users_add(const char *folder, const char *run);
/* Whether any of them still counts. */
bool users_remain(const struct store *store, const char *folder);
/* Forgets those that do not, but for the last to come. Returns when that was; 0 for none. */
double users_prune(const struct store *store, const char *folder);
