/* `expect.values` and `metrics`: numbers from a step's output and from its benchmark files. */
#pragma once

#include "checks/checks.h"

enum {
    METRIC_VALUES_MAX = 1000 * 1000
};

/* Adds the metrics to `outcome` and `job`, and a line to `problems` for each check that fails. */
void values_check(const struct step *step, const struct evidence *evidence,
                  struct step_result *outcome, struct job_result *job, struct strv *problems);
