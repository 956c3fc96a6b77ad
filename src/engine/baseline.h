/* A metric's usual value: the median of recent passing runs of the default branch. */
#pragma once

#include "store/run.h"

enum {
    BASELINE_RUNS = 7,
    BASELINE_DAYS = 180
};

/* Fills the baselines of the job's metrics, and marks those that are worse than their tolerance.
 * In a comparison it gives each metric the median of its rounds instead. */
void baseline_apply(const struct run *run, struct job_result *job);
/* Says which metric of that step has regressed, or returns NULL. */
char *baseline_regression(const struct job_result *job, const struct step_result *step);
