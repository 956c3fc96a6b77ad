/* Whose mistake kept a commit from running: the repository's, or that of whoever owns the crontab
 * and the site file. */
#pragma once

#include "cron/cron.h"
#include "launch/request.h"

enum blame {
    BLAME_COMMIT,
    BLAME_NAME,    /* the request names a job, mode or job file that the commit lacks */
    BLAME_SETUP,   /* the crontab or the site file */
    BLAME_UNKNOWN, /* Slurm's refusal could not be repeated */
};

/* For a request that failed with `why` when it was planned in `folder`, or published. */
enum blame blame_request(struct cron *cron, const struct request *request, const char *folder,
                         const struct error *why);
/* For a run of that request which Slurm refused. Calls `sbatch --test-only` up to three times. */
enum blame blame_refusal(struct cron *cron, const struct request *request, const struct run *run,
                         const struct result *result);
/* Puts before the error that it is the owner's to mend, and returns -1. */
int blame_owner(struct error *err);
