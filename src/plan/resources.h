/* What a job's sbatch options add up to. */
#pragma once

#include "plan/plan.h"

/* The fewest nodes that it can get. */
long job_nodes(const struct job *job);
/* GPUs on all its nodes together, also those that come with whole nodes. */
long job_gpus(const struct job *job);
/* The same at the upper end of a range of nodes, as in --nodes=2-4. */
long job_most_nodes(const struct job *job);
long job_most_gpus(const struct job *job);
/* The GPUs that each node is sure to have; 0 where Slurm may spread them unevenly. */
long job_gpus_per_node(const struct job *job);
/* What its options alone ask for. */
long job_asked_gpus(const struct job *job);
long job_gpus_per_task(const struct job *job);
/* Whether it gets all that its nodes have, by `node-gpus` or --exclusive. */
bool job_has_whole_nodes(const struct job *job);
/* Also true where only its nodes can tell. */
bool job_may_have_gpus(const struct job *job);
/* Appends the partitions that it names; none where it takes the default one. */
void job_partitions(const struct job *job, struct strv *names);
/* Its time limit in seconds, or UNKNOWN where it sets none. */
long job_time_limit(const struct job *job);
/* The most that the jobs cost if none is retried; INFINITY when a GPU job has no time limit. */
double job_gpu_hours(const struct job *job);
double plan_gpu_hours(const struct plan *plan);
