/* What Slurm knows of a job. */
#pragma once

#include "base/shape.h"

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
    long cancelled_by; /* a user id, which only accounting knows; else UNKNOWN */
    char *partition;
    char *cluster; /* as `struct cluster` names it; set by slurm_jobs_move() */
    long gpus;     /* granted, on all nodes; UNKNOWN if Slurm does not say */
    /* Since the epoch by the controller's clock, or UNKNOWN. While pending, `start_time` is the
     * estimate; `end_time` is known only after the end. */
    long submit_time;
    long start_time;
    long end_time;
};

struct slurm_jobs {
    struct slurm_job *items;
    size_t count;
};

extern const struct shape slurm_job_shape;
void slurm_job_clear(struct slurm_job *job);
void slurm_jobs_clear(struct slurm_jobs *jobs);
/* Appends them all to `to`, as jobs of that cluster. */
void slurm_jobs_move(struct slurm_jobs *to, struct slurm_jobs *from, const char *cluster);

/* Whether it is pending, running or suspended. */
bool slurm_job_is_live(const struct slurm_job *job);

/* Sets `exit_code` and `signal` from the wait status that Slurm keeps. */
void slurm_job_set_status(struct slurm_job *job, long status);
/* Sets `gpus` from a list such as cpu=4,gres/gpu=2, which may be NULL. */
void slurm_job_set_gpus(struct slurm_job *job, const char *resources);
/* For a job that has a time of preemption. One that ends within its grace time, as of the warning
 * signal, has a state that hides the cause; one that was only suspended ran on undisturbed. */
void slurm_job_note_preemption(struct slurm_job *job, bool was_suspended);
/* A copy of one of Slurm's texts, or NULL for each of its ways to say "none". */
char *slurm_job_text(const char *text);
