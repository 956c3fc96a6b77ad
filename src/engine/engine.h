/* Moving a run on. Any number of processes may do so at once, and any may die at any moment. */
#pragma once

#include "plan/site.h"
#include "slurm/cluster.h"
#include "store/run.h"

struct engine_hooks {
    struct notifier notifier;
    /* A log has begun (`open`), or is complete, which may be the first word of it. A job's logs
     * come in order. `step` is NULL for Slurm's own. */
    void (*log)(void *context, size_t job, const char *step, const char *path, bool open);
    /* Writes the page that the archive holds as report.html. */
    int (*page)(const struct run *run, const struct result *result, int fd);
    void *context;
    bool read_only; /* it will only be asked to look and to ask, and must leave no trace */
};

/* Borrows its arguments, and reads what the run's folder says so far. */
struct engine *engine_create(const struct run *run, const struct site *site,
                             struct cluster *cluster, const struct engine_hooks *hooks);
/* Accepts NULL. */
void engine_destroy(struct engine *engine);

/* Does what is due: reads records, submits, asks Slurm, judges, retries, and at the end packs.
 * Returns the seconds until it is worth calling again. */
double engine_step(struct engine *engine);
/* Whether this process may do that: a run of another cluster can only be looked at. */
bool engine_can_step(const struct run *run);
/* run_request_cancel(), which this engine follows even if it cannot be written down. */
void engine_cancel(struct engine *engine, const char *reason);
/* Only reads the records again. */
void engine_look(struct engine *engine);
/* Only asks Slurm about the jobs that it has. */
void engine_ask(struct engine *engine);
/* Whether a job waits for a copy or a `prepare`, and this engine has set such work going. */
bool engine_is_preparing(const struct engine *engine);
/* The run as it stands, good until the next call of the engine. */
const struct result *engine_result(struct engine *engine);
/* Rises whenever that may have changed. */
unsigned engine_version(const struct engine *engine);

/* The job's script for running in `folder`. */
char *engine_script(const struct run *run, const struct job *job, const char *folder);

/* Cancels the caller's jobs that belong to finished or removed runs of this store. One request to
 * each cluster that it has used. Returns how many there were. */
int engine_sweep(const struct store *store, struct cluster *cluster, struct error *err);
