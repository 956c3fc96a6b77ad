/* Cancelling what is abandoned, and deleting what is old. Failures go to cron_fail(). */
#pragma once

#include "cron/cron.h"

struct gc {
    long keep;     /* seconds */
    bool dry_run;  /* only say what would be done */
    bool brief;    /* for a pass that comes every minute: look at fewer runs, and stop early */
    unsigned done; /* how many things were cancelled or removed */
};

/* Cancels the run if it is unfinished and its lease has expired. Returns whether that was so. */
bool gc_abandoned(struct cron *cron, struct gc *gc, struct run *run);
/* Does so for all runs, finishes the cancelled ones, and cancels jobs that belong to no unfinished
 * run. */
void gc_jobs(struct cron *cron, struct gc *gc);
/* Only the latter: one request to Slurm. */
void gc_strays(struct cron *cron, struct gc *gc);
/* Deletes old runs, caches and history. Asks Slurm nothing. */
void gc_files(struct cron *cron, struct gc *gc);
/* Says that something is removed, or would be, and counts it. */
void gc_tell_removal(struct cron *cron, struct gc *gc, const char *what, const char *name);
