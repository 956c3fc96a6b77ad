/* What is settled about a run's caches before it is published. */
#pragma once

#include "launch/request.h"
#include "store/run.h"

/* Gives the plan's jobs their lasting workspaces, or notes why this request gets none. */
void launch_plan_caches(struct plan *plan, const struct request *request);
/* Removes from a snapshot of this folder what git ignores in the cached paths: it was built here,
 * and would replace what the jobs have built there. */
int launch_trim_snapshot(const struct run *run, struct error *err);
/* Makes $SLURM_CI_CACHE, and notes the settings that are no part of the plan. `env` is what the
 * jobs are submitted with. */
int launch_open_caches(struct run *run, const struct request *request, const struct strmap *env,
                       struct error *err);
