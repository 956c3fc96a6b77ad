/* Questions to Slurm. Jobs are watched through the libslurm helper or else squeue, or as
 * SLURM_CI_BACKEND says; the rare questions go to the Slurm commands. Each call is one request to
 * the controller unless it says otherwise, has a time limit, and gives up when a request to stop
 * arrives. -1 always means "could not ask", never "no such job". A list that is handed in is all
 * zeros or valid, and its content is replaced. */
#pragma once

#include "base/strv.h"
#include "slurm/job.h"

/* The name of the cluster that this host's configuration names, whatever it calls itself. */
#define CLUSTER_LOCAL "."

/* All zeros is ready for use. */
struct cluster {
    struct notifier notifier; /* hears once that the commands have taken over */
    double timeout;           /* seconds for one call; 0 for the default */
    bool use_commands;
    const char *name; /* which cluster is asked; borrowed, and NULL is CLUSTER_LOCAL */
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

void partitions_clear(struct partitions *partitions);

/* The same settings, for asking the cluster of that name. Any other than the local one is asked
 * through the Slurm commands, which know how to reach it and speak its release's protocol. */
struct cluster cluster_named(const struct cluster *cluster, const char *name);
/* Starts the argument vector of a Slurm command that is to go to that cluster. */
void cluster_command(const struct cluster *cluster, const char *program, struct strv *argv);

/* Fails, with the cure, where this host has no sbatch or SLURM_CONF names no file. Asks nothing. */
int cluster_present(struct error *err);
/* The caller's jobs that the controller remembers, ended ones too, whose name contains `part`.
 * squeue hides the final state of a job that is completing, so from there it is still RUNNING;
 * and an older squeue makes a second, small request for the partitions. */
int cluster_jobs(struct cluster *cluster, const char *part, struct slurm_jobs *jobs,
                 struct error *err);
/* The same for the cluster of that name, but appended to the list, and with their `cluster`. */
int cluster_add_jobs(struct cluster *cluster, const char *name, const char *part,
                     struct slurm_jobs *jobs, struct error *err);
/* The same from the accounting database, for jobs of these ids. Without accounting, none. */
int cluster_accounting_jobs(struct cluster *cluster, const struct strv *ids, const char *part,
                            struct slurm_jobs *jobs, struct error *err);
/* Cancels the caller's unfinished jobs that have exactly one of these names; never by id alone,
 * since ids are reused. One request to find them, and at most one for each. None found is fine. */
int cluster_cancel(struct cluster *cluster, const struct strv *names, struct error *err);
/* Whether one of these partitions, or of all for NULL, has nodes out of service and so fewer than
 * `nodes` left. Two requests. */
bool cluster_lacks_nodes(const struct cluster *cluster, const char *partitions, long nodes);
/* `with_gpus` costs two more requests. */
int cluster_partitions(struct cluster *cluster, bool with_gpus, struct partitions *partitions,
                       struct error *err);
/* Why some of these nodes are drained or down; NULL if none is known to be. Two requests. */
char *cluster_drain_reason(struct cluster *cluster, const char *nodes);
