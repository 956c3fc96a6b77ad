/* The results of finished runs, which outlive the runs' folders. */
#pragma once

#include "result/result.h"
#include "store/store.h"

/* Stores the result, unless its run has an entry. */
int history_add(const struct store *store, const struct result *result, struct error *err);
/* Adds that to the run's entry, if there is one. */
int history_set_logs_url(const struct store *store, const char *id, const char *url,
                         struct error *err);

/* Calls `visit` for each result of a run created at or after `since` (since the epoch; 0 for all),
 * newest first, until it returns false. It may take the result, leaving all zeros. An entry that
 * cannot be read is passed over. */
int history_each(const struct store *store, double since,
                 bool (*visit)(struct result *result, void *context), void *context,
                 struct error *err);
/* The same, but a result may lack its jobs: the cost is small and does not grow with them. */
int history_each_head(const struct store *store, double since,
                      bool (*visit)(struct result *result, void *context), void *context,
                      struct error *err);

/* The same walk, for a caller that stops and goes on later. */
struct history_reader {
    const struct store *store;
    double since;
    struct strv names;
    size_t left;
};

int history_reader_open(struct history_reader *reader, const struct store *store, double since,
                        struct error *err);
/* Replaces `result`, which is all zeros or valid; false after the last. */
bool history_next_head(struct history_reader *reader, struct result *result);
/* Accepts all zeros. */
void history_reader_clear(struct history_reader *reader);

/* The whole entry of a run; false if there is none that can be read. */
bool history_load(const struct store *store, const char *id, struct result *result);
bool history_has(const struct store *store, const char *id);
/* Removes the entries of runs that were created more than `age` seconds ago. */
void history_trim(const struct store *store, double age);
