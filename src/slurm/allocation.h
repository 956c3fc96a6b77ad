/* Telling a spent or missing allocation from a queue that is full for now. Slurm has the same words
 * for both: sites close an account by setting a limit to 0, and a budget is a limit too. */
#pragma once

#include "slurm/cluster.h"
#include "slurm/sbatch.h"

/* sbatch_submit(), but REFUSED at a limit on queued jobs that no job's end can clear. Only a limit
 * costs further requests. */
enum sbatch_answer allocation_submit(const struct cluster *cluster,
                                     const struct sbatch_request *request, struct sbatch_job *job,
                                     struct error *err);
/* Whether the job waits for a budget, and its account runs nothing that could give hours back. Only
 * such a job costs requests: two. */
bool allocation_is_spent(const struct cluster *cluster, const struct slurm_job *job);
/* The sentence for either, with what Slurm said. */
char *allocation_explain(const char *words);
