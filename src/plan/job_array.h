/* A script's --array. Each task becomes a shard, so that it has a verdict and retries of its own.
 */
#pragma once

#include "plan/plan.h"

/* Appends the indexes in rising order. Sets the job's max_parallel, and the variables that all
 * tasks share in its one step. */
int job_array_parse(const char *value, struct job *job, struct strv *tasks, struct error *err);
