/* From a commit to a published run, exactly once: the caller saves the id from run_commit_begin()
 * before it calls run_commit(), and after a crash asks run_commit_recover() what became of it. */
#pragma once

#include "cron/remote.h"
#include "launch/request.h"

enum run_commit_outcome {
    COMMIT_STARTED,
    COMMIT_TRY_LATER,   /* it may work another time */
    COMMIT_BAD_INPUT,   /* the commit's job file is at fault */
    COMMIT_BAD_NAME,    /* the commit lacks a job, mode or job file that the request names */
    COMMIT_BAD_SETUP,   /* the crontab or the site file is at fault */
    COMMIT_NO_JOBS,     /* no job applies */
    COMMIT_OVER_BUDGET, /* the day's budget is spent; the run's spec still has the plan */
};

/* Fills a request, which is all zeros, for a run that outlives its watchers. The caller adds what
 * else it knows. */
void run_commit_describe(struct request *request, const struct remote *remote, const char *trigger,
                         const char *event, const char *commit);
int run_commit_begin(struct run *run, const struct cron *cron, struct error *err);
/* Checks the commit out, plans and publishes. For all but COMMIT_STARTED, `err` says why and the
 * run's folder is gone. With `may_be_empty`, a run without a job is published too. */
enum run_commit_outcome run_commit(struct run *run, struct cron *cron, struct remote *remote,
                                   struct request *request, bool may_be_empty, struct error *err);
/* Whether the run was published. If not, what there is of it is removed. */
bool run_commit_recover(const struct cron *cron, const char *id);
/* Whether a plan that was held back (an empty one was not) would be again; spares a checkout. */
bool run_commit_is_over_budget(const struct cron *cron, const struct plan *postponed);
