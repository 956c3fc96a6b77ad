/* Saying what has changed in a run while it is watched. */
#pragma once

#include "base/strv.h"
#include "result/result.h"
#include "watch/log_follower.h"

/* Past that many jobs, counts stand in for a line about each. */
enum {
    PROGRESS_FEW_JOBS = 8
};

struct shown_job {
    enum state state;
    char *slurm_id;
    char *reason;
};

/* All zeros has told nothing yet. */
struct progress {
    VEC(struct shown_job) jobs;
    struct strv reasons; /* told for some job, where there are many */
    char *counts;
    double counted_at;
    double waiting_since;
};

/* Call it whenever the result may have changed, and about once a second. */
void progress_show(struct progress *progress, struct log_follower *follower,
                   const struct result *result);
void progress_clear(struct progress *progress);
