/* Questions to Slurm, through the libslurm helper or else the Slurm commands. Each call is one
 * request to the controller unless it says otherwise, has a time limit, and gives up when a
 * request to stop arrives. -1 always means "could not ask", never "no such job". */
#pragma once

#include "base/shape.h"
#include "base/strv.h"

/* All zeros is ready for use. */
struct cluster {
    struct notifier notifier; /* hears once that the commands have taken over */
    double timeout;           /* seconds for one call; 0 for the default */
    bool use_commands;
};

struct slurm_job {
    char *id;
    char *name;
    char *state;     /* without flags, as in PENDING or NODE_FAIL; may be one that we do not know */
    bool completing; /* it has its final state, but its processes may still run */
    long exit_code;  /* of the batch script */
    long signal;     /* that ended the script, or 0 */
    char *reason;    /* Slurm's own word, as in Priority; NULL for none */
    char *nodes;     /* a host list as Slurm writes it; NULL before the start */
    char *failed_node; /* where Slurm says which; else NULL */
    char *partition;
    long gpus; /* granted, on all nodes; UNKNOWN if Slurm does not say */
    /* Since the epoch by the controller's clock, or UNKNOWN. While pending, `start_time` is the
     * estimate. */
    long submit_time;
    long start_time;
    long end_time;
};

struct slurm_jobs {
    struct slurm_job *items;
    size_t count;
};

struct partition {
    char *name;
    bool is_default;
    char *state;    /* UP, DOWN, DRAIN or INACTIVE */
    long max_time;  /* seconds, or UNKNOWN for no limit */
    long max_nodes; /* for one job, or UNKNOWN for no limit */
    long nodes;
    /* Only after cluster_partitions() with `with_gpus`. */
    long gpus_per_node; /* the most on one of its nodes */
    char *gpu_type;
};

struct partitions {
    struct partition *items;
    size_t count;
};

extern const struct shape slurm_job_shape;
void slurm_job_clear(struct slurm_job *job);
void slurm_jobs_clear(struct slurm_jobs *jobs);
void partitions_clear(struct partitions *partitions);

/* Fails, with the cure, where this host has no sbatch. Asks nothing. */
int cluster_present(struct error *err);
/* The caller's jobs that the controller remembers, ended ones too, whose name contains `part`. */
int cluster_jobs(struct cluster *cluster, const char *part, struct slurm_jobs *jobs,
                 struct error *err);
/* The same from the accounting database, for jobs of these ids. Without accounting, none. */
int cluster_recall(struct cluster *cluster, const struct strv *ids, const char *part,
                   struct slurm_jobs *jobs, struct error *err);
/* Cancels the caller's unfinished jobs that have exactly one of these names; never by id alone,
 * since ids are reused. One request to find them, and one for each. None found is fine. */
int cluster_cancel(struct cluster *cluster, const struct strv *names, struct error *err);
/* `with_gpus` costs a second request. */
int cluster_partitions(struct cluster *cluster, bool with_gpus, struct partitions *partitions,
                       struct error *err);
