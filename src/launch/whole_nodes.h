/* The site's limits on GPUs, for jobs that get GPUs by --exclusive without asking for them. */
#pragma once

#include "plan/plan.h"
#include "plan/site.h"
#include "slurm/cluster.h"

/* All zeros but for `cluster` and `site` is ready for use. */
struct whole_nodes {
    struct cluster *cluster;
    const struct site *site;
    char *asked; /* the cluster that `partitions` are of */
    struct partitions partitions;
};

void whole_nodes_clear(struct whole_nodes *whole);

/* Counts for such a job the most GPUs that a node of its partitions has, and checks the limits
 * again. Asks Slurm only if there are such limits. */
int whole_nodes_check_job(struct whole_nodes *whole, struct job *job, struct error *err);
/* The same for each job, and for their sum. */
int whole_nodes_check(struct cluster *cluster, const struct site *site, struct plan *plan,
                      struct error *err);
