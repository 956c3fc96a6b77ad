/* The other clusters that runs of this store have used, where stray jobs may be. */
#pragma once

#include "store/store.h"

void clusters_note_use(const struct store *store, const char *name);
/* Appends their names. */
void clusters_used(const struct store *store, struct strv *names);
