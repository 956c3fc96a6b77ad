/* What gc, nightly and poll work with. */
#pragma once

#include "watch/watch.h"

enum waiting {
    WAIT_READ_ONLY, /* only read whether the run has its result */
    WAIT_NOT,       /* move it on as far as it goes without waiting */
    WAIT_QUIETLY,   /* wait for its end, showing nothing */
    WAIT_SHOWING,   /* wait for its end, as the run that the command is about */
};

struct cron {
    struct context context;
    bool verbose;             /* someone is looking on: a terminal, a workflow's log or --verbose */
    struct notifier progress; /* for someone who is looking on */
    struct notifier warnings; /* worth a mail */
    unsigned failures;        /* how often cron_fail() was called */

    /* Of the run that is watched with WAIT_SHOWING. */
    struct outputs outputs;
    bool shown;
    int status; /* to exit with */
};

/* Loads the site file and catches signals. */
int cron_open(struct cron *cron, bool verbose, struct error *err);
/* Accepts all zeros. */
void cron_clear(struct cron *cron);
/* 0, or the status for work that was interrupted or has failed in part. */
int cron_status(const struct cron *cron);

/* Tells of a failure that does not stop the other work. `subject` may be NULL. */
void cron_fail(struct cron *cron, const char *subject, const struct error *err);
/* Tells of a night that did not pass, and that nobody has seen. */
void cron_announce(struct cron *cron, const struct result *result);
/* For a run that has just ended. */
void cron_tell_if_refused(struct cron *cron, const struct run *run, const struct result *result);
/* Fails where sbatch is not found, with the cure for cron's PATH. */
int cron_needs_slurm(struct error *err);
/* Returns 1 with the final result, or 0 while the run is unfinished. */
int cron_advance(struct cron *cron, struct run *run, enum waiting waiting, struct result *result,
                 struct error *err);
/* Asks for the run to be cancelled, and sees to it. */
int cron_cancel(struct cron *cron, struct run *run, const char *reason, struct error *err);
