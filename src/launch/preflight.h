/* What can be known to be hopeless before anything is queued. `check` and `submit` both pass here,
 * and leave the rest to sbatch.
 *
 * The table of partitions shows what is wrong with a request as we make it. But a site's wrapper or
 * filter may turn it into another, and Slurm shows no one the result before a job is queued. So an
 * objection stands only where nothing can change the request. */
#pragma once

#include "plan/plan.h"
#include "plan/site.h"
#include "slurm/cluster.h"
#include "slurm/sbatch.h"

struct known_cluster;

/* All zeros but for `cluster` is ready for use. It asks each cluster once for its partitions; if
 * that gets no answer, Slurm will have the last word later. */
struct preflight {
    struct cluster *cluster;
    VEC(struct known_cluster) known;
    struct strmap env; /* sbatch's, as in a run; empty until it is needed */
};

void preflight_clear(struct preflight *preflight);

/* Fails where this host has no Slurm, or a job could never start. */
int preflight_check(struct cluster *cluster, const struct plan *plan, struct error *err);
/* The same for one job. */
int preflight_check_job(struct preflight *preflight, const struct job *job, struct error *err);
/* What submitting the job would come to: that check, and then sbatch's answer to a request that
 * queues nothing. `why` says why not; with QUEUED it is empty, or says what the job depends on. */
enum sbatch_answer preflight_try(struct preflight *preflight, const struct job *job,
                                 const struct site *site, struct error *why);
