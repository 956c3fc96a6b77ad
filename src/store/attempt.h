/* The folder of one attempt to run a job, and the claims in it. */
#pragma once

#include "store/run.h"

/* Written before sbatch is called. */
struct intent {
    char *name;  /* the Slurm job's, with a token that no other attempt has */
    char *owner; /* process_identity() of the submitter */
    bool avoids; /* nodes were excluded */
};

enum next {
    NEXT_NOTHING,
    NEXT_RETRY, /* there is a further attempt, after a fault of the cluster or a failure */
    /* The script never ran and never will. These do not count as attempts. */
    NEXT_WAIT,
    NEXT_RESUBMIT,
    NEXT_ANY_NODE, /* Slurm could not do without the excluded nodes */
};

/* Written once, when the attempt is over. */
struct outcome {
    enum next next;
    char *bad_nodes;   /* a host list, or NULL */
    long signalled_in; /* the step, from 1, during which its script got a stray signal */
    bool preempted;    /* a retry then has a count of its own */
    struct job_result job;
};

extern const struct shape intent_shape, outcome_shape;
void outcome_clear(struct outcome *outcome);

/* `job` is its position in the plan, from 0; attempts are numbered from 1. */
char *attempt_folder(const struct run *run, size_t job, long attempt);
/* The numbers of the job's attempts in which its script ran or could have, in order. */
void attempt_numbers(const struct run *run, size_t job, struct strv *numbers);
/* Makes the folders for a copy of that attempt's logs, so that attempt_numbers() finds it. */
int attempt_make_copy(const struct run *run, size_t job, long attempt, struct error *err);
/* The path of a file of the step, from 0, in an attempt's folder. `ending` is STEP_LOG or its like.
 */
char *attempt_step_path(const char *folder, size_t step, const char *ending);
/* The same for a name that the records give. */
char *attempt_announced_path(const char *folder, const char *name);
/* Slurm's log of the attempt: that of the first of a pair, for the second. */
char *attempt_slurm_log(const struct run *run, const char *folder);
/* The first job of its group in the plan, which need not have all shards. */
size_t attempt_first_shard(const struct run *run, size_t job);
/* Where `prepare` runs for the job, and for the other shards of its group. */
char *attempt_prepare_folder(const struct run *run, size_t job);

/* The right to run is one mark, which the script sets to its Slurm id before it does anything.
 * Taking it ourselves makes sure that the script never runs: returns whether that is so. */
bool attempt_forbid_start(const char *folder);
/* The id of the Slurm job that has taken it, or NULL. */
char *attempt_claimant(const char *folder);
