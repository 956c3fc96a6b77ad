/* Requests that Slurm may accept and then never start. */
#pragma once

#include "plan/plan.h"
#include "slurm/cluster.h"

/* Fails where the job is over the time or node limit of each partition that it could get, and its
 * QOS does not lift that limit. Slurm is asked for the QOS only then. */
int job_fits(const struct job *job, const struct cluster *cluster,
             const struct partitions *partitions, struct error *err);
