/* When a job of one run is "the same job" as one of another: for baselines, trends and flaky tests.
 * A run with uncommitted changes has keys too, to find its baselines, but feeds none of these. */
#pragma once

#include "result/result.h"

struct job_key {
    char *repository;
    char *folder; /* stands in for a repository that has no name */
    bool sandbox;
    char *run_name; /* --name */
    char *mode;
    char *job;
    char *target;
    char *gpu_model;
};

extern const struct shape job_key_shape;

/* Borrows the text. With a NULL `job` it is equal for two runs that can have jobs in common. */
struct job_key job_key_of(const struct origin *origin, const char *mode,
                          const struct job_result *job);
/* Equal exactly when the keys are. Not for people to read. */
char *job_key_text(struct job_key key);
/* The name of the job's check on a commit, as in "test (nightly, v100, full)". It has those parts
 * of the key that are known before the job runs. `target` and `shards` may be NULL. */
char *job_key_label(const struct result *result, const char *name, const char *target,
                    const char *shards);
