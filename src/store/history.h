/* The results of finished runs, which outlive the runs' folders. */
#pragma once

#include "result/result.h"
#include "store/store.h"

/* Stores the result, unless its run has an entry. */
int history_add(const struct store *store, const struct result *result, struct error *err);

/* Calls `visit` for each result of a run created at or after `since` (since the epoch; 0 for all),
 * newest first, until it returns false. It may take the result, leaving all zeros. An entry that
 * cannot be read is passed over. */
int history_each(const struct store *store, double since,
                 bool (*visit)(struct result *result, void *context), void *context,
                 struct error *err);
