/* Testing a branch once a night. */
#pragma once

#include "cron/cron.h"

/* Borrows everything. One of `repository` and `url` may be NULL. */
struct nightly {
    const char *repository;
    const char *url;
    const char *branch;  /* NULL for the default branch */
    struct strv options; /* as request_apply() takes them */
    struct strv jobs;
    bool force;
    bool detach;
    bool dry_run; /* the run is only shown; nothing is remembered */
    bool issue;
    bool bisect;
    long lease; /* as in struct run_spec */
};

/* Carries on what an earlier nightly left, and runs tonight's. Returns 1 with the result, which is
 * unfinished if we did not wait for it, or 0 if another nightly is at work or after a dry run. */
int nightly_run(struct cron *cron, const struct nightly *nightly, struct result *result,
                struct error *err);
/* For poll, after it has moved the runs on: does what follows from those that have finished. */
void nightly_resume_all(struct cron *cron);
