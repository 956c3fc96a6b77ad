/* All that a user or an event asks of one run. It is plain data, so it can be stored and sent. */
#pragma once

#include "plan/planner.h"
#include "result/result.h"

struct request {
    /* What to run, as in struct plan_request. What is NULL or empty was not given. */
    char *file;
    char *script;
    struct strv command;
    struct strv jobs;
    char *target;
    char *mode;
    bool mode_optional;
    struct strmap slurm;
    struct strv sbatch;
    struct strv modules;
    char *container;
    struct strv artifacts;
    struct strv junit;
    char *min_tests;
    char *infra_retries;

    /* Of a comparison: the other commit, or NULL. */
    char *compared_commit;
    long rounds;
    bool expect_red_green;

    /* Of a rerun, which `origin.rerun_of` may name. The above then only help to find it. */
    bool rerun;
    struct strv rerun_jobs;
    bool cancels_pull; /* it runs nothing, and ends the runs of its pull request */

    /* How. */
    struct strv env;            /* NAME, or NAME=VALUE */
    struct strv secrets;        /* the same */
    struct strmap secret_files; /* the site file's secrets: from a name to a path */
    char *name;
    char *artifact_name;
    bool accept_metrics;
    long queue_timeout; /* seconds, or UNKNOWN */
    long lease;         /* as in struct run_spec */
    char *key;
    bool snapshot;
    bool no_cache;
    bool detach;
    bool dry_run;

    /* Why. */
    struct event event;   /* its name is NULL for a run by hand */
    struct origin origin; /* but for what the above and the sandbox say */
    char *base_commit;    /* of a pull request */
    bool report;
    bool reported_elsewhere; /* by the near side of --ssh */
    char *skip_reason;
    char *names_hint; /* for a refusal of `jobs` or `mode` that nobody typed: where they are from */

    struct strv settings; /* those that request_apply() was given */
};

extern const struct shape request_shape;

/* Makes an empty one, whatever was there. */
void request_init(struct request *request);
/* Accepts all zeros. */
void request_clear(struct request *request);

/* A setting is --NAME=VALUE or --NAME, for one of the options that say how jobs are run. A nightly
 * series is known by its settings and stores them, so their names are part of the format. */
int request_apply(struct request *request, const struct strv *settings, struct error *err);
/* The values of `env` and of the secrets; those that it does not give are this process's. For a
 * fork, each secret is empty. */
int request_variables(const struct request *request, struct strmap *variables, struct error *err);
