/* The state folder: which runs there are. */
#pragma once

#include "base/error.h"
#include "base/strv.h"
#include "store/layout.h"

enum {
    RUN_ID_LENGTH = sizeof("20261225-114210-k3x9") - 1
};

struct store {
    char *home; /* absolute */
};

/* Finds $SLURM_CI_HOME or the default, and touches nothing. */
int store_open(struct store *store, struct error *err);
void store_clear(struct store *store);

/* The path of something below the state folder. */
char *store_path(const struct store *store, const char *format, ...) PRINTF_LIKE(2);
/* The path of `name` in the folder of run `id`; with NULL, of that folder. */
char *store_run_path(const struct store *store, const char *id, const char *name);
/* When the run was published, by the file server's clock; NAN if it has not been. */
double store_run_published(const struct store *store, const char *id);
/* Whether it has its result. */
bool store_run_is_finished(const struct store *store, const char *id);
/* The same, or it has been removed. */
bool store_run_is_over(const struct store *store, const char *id);
/* Makes the folder `name` below it, and says what to do if that fails. */
int store_make(const struct store *store, const char *name, struct error *err);
/* That failure, with errno as its cause. */
int store_fail_unwritable(const struct store *store, struct error *err);

/* The ids of all runs, oldest first. An id starts with its run's time in UTC. */
int store_runs(const struct store *store, struct strv *ids, struct error *err);
/* The ids of runs that are unfinished or have a pending report, oldest first; cheap with any
 * number. */
int store_active_runs(const struct store *store, struct strv *ids, struct error *err);
/* The id that `name` means: an id, a unique prefix of one, or "last", which is never a shell. */
char *store_find_run(const struct store *store, const char *name, struct error *err);

bool run_id_is_valid(const char *id);
/* When the run of that id was created, since the epoch; NAN if it is no id. */
double run_id_time(const char *id);
