/* The site's limits on GPUs, for jobs that get GPUs by --exclusive without asking for them. */
#pragma once

#include "plan/plan.h"
#include "plan/site.h"
#include "slurm/cluster.h"

/* Counts for each such job the most GPUs that a node of its partitions has, and checks the limits
 * again. Asks Slurm only if there are such jobs and such limits. */
int whole_nodes_check(struct cluster *cluster, const struct site *site, struct plan *plan,
                      struct error *err);
