/* What can be known to be hopeless before anything is queued. */
#pragma once

#include "plan/plan.h"
#include "slurm/cluster.h"

/* Fails where this host has no Slurm, or a job fits none of its partitions. One request at most;
 * if that gets no answer, Slurm will have the last word later. */
int preflight_check(struct cluster *cluster, const struct plan *plan, struct error *err);
/* The same for one job, where the partitions are known. */
int preflight_check_job(const struct job *job, const struct partitions *partitions,
                        struct error *err);
