/* Keys, by which a repeated command finds the run that it started before. */
#pragma once

#include "store/run.h"

/* Adds the ids of the runs that have had the key, newest first. Returns the slot of the next. */
long key_runs(const struct store *store, const char *key, struct strv *ids);
/* Gives the key to a run from run_begin(): 1, or 0 if another run took that slot first. */
int key_claim(const struct run *run, const char *key, long slot, struct error *err);
/* Whether a living process is still creating that run. */
bool key_is_pending(const struct store *store, const char *id);

/* Notes that someone has been given the run's result, so that its key starts a new run. */
void key_collect(const struct run *run);
bool key_is_collected(const struct run *run);
