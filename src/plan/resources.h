/* What a job's sbatch options add up to. */
#pragma once

#include "plan/plan.h"

/* The fewest nodes that it can get. */
long job_nodes(const struct job *job);
/* GPUs on all its nodes together. */
long job_gpus(const struct job *job);
/* Its time limit in seconds, or UNKNOWN where it sets none. */
long job_time_limit(const struct job *job);
/* The most that the jobs cost if none is retried; INFINITY when a GPU job has no time limit. */
double plan_gpu_hours(const struct plan *plan);
