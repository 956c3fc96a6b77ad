/* A metric's usual value: the median of recent passing runs of the default branch. */
#pragma once

#include "store/run.h"

enum {
    BASELINE_RUNS = 7,
    BASELINE_DAYS = 180
};

/* What the history says of the run's jobs, as far as it has been read. Borrows the run. */
struct baselines *baselines_create(const struct run *run);
void baselines_destroy(struct baselines *baselines);

/* Fills the baselines of the job's metrics, and marks those that are worse than their tolerance.
 * In a comparison it gives each metric the median of its rounds instead. */
void baseline_apply(struct baselines *baselines, struct job_result *job);
/* Says which metric of that step has regressed, or returns NULL. */
char *baseline_regression(const struct job_result *job, const struct step_result *step);
