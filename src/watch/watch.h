/* Driving the engine for a command, with the reporters attached. */
#pragma once

#include "base/signals.h"
#include "cli/context.h"
#include "engine/engine.h"
#include "store/run.h"
#include "watch/outputs.h"

/* Stands in for the engine where that is on another host. */
struct relay {
    void *context;
    void (*start)(void *context, const struct engine_hooks *hooks);
    /* Waits a moment for news. Returns false once there will be no more. */
    bool (*step)(void *context);
    void (*cancel)(void *context, const char *reason);
    const struct result *result;
    const unsigned *version;
    const char *destination;
    /* After the result: waits until the logs are published, if they are to be. */
    void (*await_logs_url)(void *context);
};

struct watch {
    bool cancels; /* a request to stop cancels the run, and does not just end watching */
    bool quiet;   /* neither the jobs' output, progress nor the closing table */
    bool inner;   /* a part of something larger: no workflow outputs or summary */
    struct outputs outputs;
    const struct relay *relay; /* or NULL */
};

/* Moves the run on until it is finished, and fills `result`. If the watching was ended first, the
 * result is an unfinished one. Returns the status to exit with, or -1. */
int watch_run(struct run *run, struct context *context, const struct watch *how,
              struct result *result, struct error *err);

/* Shows the logs so far of the jobs with that name, base or group, or with NULL of all. With
 * `follow`, goes on until those jobs are finished or a request to stop arrives. */
int watch_logs(struct run *run, struct context *context, const char *job, bool follow,
               const struct relay *relay, struct error *err);
bool watch_are_chosen_finished(const struct run *run, const struct result *result,
                               const char *name);
/* Fails if the name chooses no job. */
int watch_check_chosen(const struct run *run, const char *name, struct error *err);

/* Writes the outputs of a workflow step, as far as they are known. */
void watch_announce(const struct run *run, const struct result *result);
/* From now on requests to stop are ours to handle; in a workflow, so is the end of the step. */
void watch_signals(void);

/* Moves the run on as far as it goes without waiting, sends its pending reports, deactivates it
 * when nothing is left to do, and fills `result`. Prints only warnings. */
void watch_once(struct run *run, struct context *context, struct result *result);
/* The same, but waits to the end of each `prepare` that it begins. `stop` may be NULL. */
void watch_until_submitted(struct run *run, struct context *context, const struct stop_check *stop,
                           struct result *result);
/* Fills `result` with the run as it stands, and changes nothing. With `ask`, Slurm is asked. */
int watch_peek(struct run *run, struct context *context, bool ask, struct result *result,
               struct error *err);
/* For a process that moves several runs on in turn, as watch_once() does but with the pauses of a
 * watcher. Borrows its arguments. */
struct watcher *watcher_create(struct run *run, struct context *context);
/* Does what is due, and returns the seconds until more is. The result is good until the next call.
 */
double watcher_move_on(struct watcher *watcher, const struct result **result);
/* Accepts NULL. */
void watcher_destroy(struct watcher *watcher);

/* Sends what a finished run has not yet reported. False if GitHub still lacks some of it. */
bool watch_report(struct run *run, struct context *context);
/* Says which run has the logs of each job of that name that was carried over; nothing for NULL. */
void watch_point_to_carried_logs(const struct run *run, const struct result *result,
                                 const char *name);
