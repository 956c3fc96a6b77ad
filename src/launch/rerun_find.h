/* Which run a rerun starts from. */
#pragma once

#include "launch/request.h"
#include "store/run.h"

/* A finished run. Where the one that was asked for has been run again, it is the last of those
 * reruns, which has the newest result of each job. */
struct earlier {
    struct run run;
    struct result result;
    long slot; /* for rerun_claim() */
};

/* The run that the request names; without one, the newest on its commit that has jobs to run again.
 * Fills `earlier`, which is all zeros. */
int rerun_find(struct earlier *earlier, const struct store *store, const struct request *request,
               struct error *err);
/* Makes the new run its one successor, since they may share a workspace. */
int rerun_claim(const struct run *run, const struct earlier *earlier, struct error *err);
void earlier_clear(struct earlier *earlier);
