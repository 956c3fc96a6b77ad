/* Saying what has changed in a run while it is watched. */
#pragma once

#include "base/strv.h"
#include "result/result.h"
#include "watch/log_follower.h"

/* Past that many jobs, counts stand in for a line about each. */
enum {
    NEWS_FEW_JOBS = 8
};

struct told_job {
    enum state state;
    char *slurm_id;
    char *reason;
};

/* All zeros has told nothing yet. */
struct news {
    VEC(struct told_job) jobs;
    struct strv reasons; /* told for some job, where there are many */
    char *counts;
    double counted_at;
    double waiting_since;
};

/* Call it whenever the result may have changed, and about once a second. */
void news_tell(struct news *news, struct display *display, const struct result *result);
void news_clear(struct news *news);
