/* What gc, nightly and poll work with. The command line's own parts come as callbacks. */
#pragma once

#include "plan/planner.h"
#include "slurm/cluster.h"
#include "store/run.h"

/* What to run in a checkout. Borrows everything. */
struct order {
    struct strv options; /* of submit, each as --NAME=VALUE */
    struct strv jobs;
    const char *mode;   /* where the options name none; may be NULL */
    bool mode_optional; /* as in struct plan_request */
    struct event event;
};

enum pace {
    PACE_LOOK,  /* only read whether the run has its result */
    PACE_STEP,  /* move it on as far as it goes without waiting */
    PACE_ASIDE, /* wait for its end, showing nothing */
    PACE_SHOW,  /* wait for its end, as the run that the command is about */
};

struct cron {
    const struct site *site;
    const struct store *store;
    struct cluster *cluster;
    struct notifier news;    /* for someone who is looking on */
    struct notifier trouble; /* worth a mail */
    unsigned failures;       /* how often cron_fail() was called */

    int (*plan)(struct cron *cron, struct run *run, const struct order *order, struct error *err);
    /* As launch_publish(). */
    int (*publish)(struct cron *cron, struct run *run, const struct order *order,
                   struct error *err);
    /* For every pace but PACE_LOOK. The result may be an unfinished one. */
    int (*watch)(struct cron *cron, struct run *run, enum pace pace, struct result *result,
                 struct error *err);
    /* Tells of a bad night that was not watched with PACE_SHOW. */
    void (*announce)(struct cron *cron, const struct result *result);
};

/* Tells of a failure that does not stop the other work. `subject` may be NULL. */
void cron_fail(struct cron *cron, const char *subject, const struct error *err);
/* Fails where sbatch is not found, with the cure for cron's PATH. */
int cron_needs_slurm(struct error *err);
/* Returns 1 with the final result, or 0 while the run is unfinished. */
int cron_advance(struct cron *cron, struct run *run, enum pace pace, struct result *result,
                 struct error *err);
/* Asks for the run to be cancelled, and sees to it. */
int cron_cancel(struct cron *cron, struct run *run, const char *reason, struct error *err);
