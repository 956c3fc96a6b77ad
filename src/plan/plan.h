/* A plan: the jobs of one run, with every overlay applied. It is plain data, stored in the run's
 * folder, and is all that is needed to write the scripts and judge the jobs. */
#pragma once

#include "base/shape.h"
#include "base/strmap.h"
#include "base/strv.h"

/* Bounds are text, or NULL, because $NAME in them expands from the job's environment. */
struct value_check {
    char *match;
    char *min;
    char *max;
    char *count;
    char *distinct;
};

enum better {
    BETTER_NEITHER,
    BETTER_HIGHER,
    BETTER_LOWER
};
extern const char *const better_names[3];

/* Read from the step's output with `match`, or from a Google Benchmark file. */
struct metric {
    char *name;
    char *match;
    char *file;      /* a pattern like those of `junit` */
    char *benchmark; /* its name in that file */
    char *field;     /* as in real_time */
    enum better better;
    double tolerance; /* a fraction; NAN for none */
    char *min;
    char *max;
};

/* A failed step that shows one of these is the cluster's fault. */
struct fault_signs {
    struct strv exit_codes; /* in decimal */
    struct strv match;
};

/* What sbatch would have done for a user's script; see plan/script_options.h. */
struct batch {
    char *job_name;
    char *folder;
    char *input; /* these three are sbatch's filename patterns, or NULL */
    char *output;
    char *error;
    bool appends;
    char *export_list;          /* the value of --export, unless that is ALL */
    bool exports_only_list;     /* it has no ALL */
    struct strv exported_names; /* those that it gives without a value */
    struct strmap variables;    /* its pairs, and those of an array */
    bool requeues_itself;
};

/* A step runs `run`, or else `argv`. With `script`, it runs `interpreter FILE argv`. */
struct step {
    char *name;
    char *run;
    struct strv argv;
    char *script;
    struct strv interpreter;
    struct batch batch;
    bool srun;
    bool always;
    long timeout; /* seconds, or UNKNOWN */
    struct strmap env;
    struct strv junit;
    char *min_tests;
    char *max_skipped;
    bool gpu_used;
    bool all_gpus_used; /* then `gpu_used` is set too */
    VEC(struct value_check) values;
    VEC(struct metric) metrics;
    struct fault_signs infrastructure; /* beside those of its job */
    bool repeat;                       /* a further round of an earlier step, in a comparison */
};

/* Patterns, from the top of the workspace. A job without `cache` has no paths. */
struct job_cache {
    struct strv paths;
    struct strv key_files;
};

/* In a comparison each job exists twice, and its name, base and group start with its side's. */
enum side {
    SIDE_NONE,
    SIDE_BEFORE,
    SIDE_AFTER
};
extern const char *const side_names[3];

struct job {
    char *name;       /* JOB, JOB/VARIANT, JOB/SHARD or JOB/VARIANT/SHARD */
    char *base;       /* JOB */
    char *group;      /* the name without its shard */
    char *variant;    /* or NULL */
    long shard;       /* from 0; UNKNOWN without shards, as is `shards` */
    char *shard_name; /* or NULL */
    long shards;
    char *target;    /* or NULL */
    char *workspace; /* the name of a copy of the workspace to work in; NULL for the run's */
    bool lasting;    /* that copy is a lasting workspace; see plan/cache.h */
    char *copy_of;   /* the `workspace` that it is made from; NULL for the run's */
    struct job_cache cache;
    struct strmap slurm; /* sbatch's long options without dashes; a flag's value is "" */
    struct strv modules;
    struct strmap env;
    struct strv exports; /* see plan/exports.h */
    char *setup;
    char *prepare;
    long prepare_timeout; /* seconds, or UNKNOWN */
    char *container;
    struct strv mounts;  /* for the container; see plan/mount.h */
    long node_gpus;      /* of each node, where the site gives out whole nodes; else UNKNOWN */
    long most_node_gpus; /* of an exclusive job without that, if Slurm was asked; else UNKNOWN */
    VEC(struct step) steps;
    struct strv artifacts;
    struct strv needs; /* the `base` of other jobs: all jobs with that base must pass */
    bool always;       /* they need only end, and fail-fast spares it */
    bool allow_failure;
    long queue_timeout; /* seconds, or UNKNOWN; the run's own comes first */
    long retries;       /* after `failed`; UNKNOWN is none */
    long infra_retries;
    long preempt_retries; /* or UNKNOWN; see engine/conclude.c */
    struct fault_signs infrastructure;
    long max_parallel; /* among the jobs with this base; UNKNOWN for no limit */
    bool carried;      /* in a rerun: it has its result from an earlier run */
    enum side side;
    char *partner; /* the job of the other side that it takes turns with in one allocation */
};

enum container_runtime {
    RUNTIME_APPTAINER,
    RUNTIME_PYXIS
};

extern const char *const runtime_names[2];

struct plan {
    char *mode;
    enum container_runtime container_runtime;
    char *base_commit; /* of a comparison, else NULL */
    bool expect_red_green;
    bool fail_fast;
    char *uncached;       /* why no job gets a lasting workspace in spite of its `cache`, or NULL */
    bool git_history;     /* copies of the workspace have its .git */
    bool no_cache;        /* --no-cache */
    VEC(struct job) jobs; /* in the file's order; empty when no job applies */
};

extern const struct shape fault_signs_shape;
extern const struct shape batch_shape;
extern const struct shape value_check_shape, metric_shape, step_shape, job_shape, plan_shape;

/* Whether the job has that name, base or group; NULL stands for all. */
bool job_has_name(const struct job *job, const char *name);
void job_clear(struct job *job);
void plan_clear(struct plan *plan);
