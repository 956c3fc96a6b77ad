/* Requests that Slurm may accept and then never start. */
#pragma once

#include "plan/plan.h"
#include "slurm/cluster.h"

/* Fails where the job is over the time or node limit of each partition that it could get. What
 * sbatch refuses by itself, such as an unknown partition, is left to sbatch. */
int job_fits(const struct job *job, const struct partitions *partitions, struct error *err);
