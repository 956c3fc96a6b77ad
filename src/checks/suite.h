/* Whether a step's tests ran and passed: `junit`, `min-tests` and `max-skipped`. */
#pragma once

#include "checks/checks.h"

/* The tests' part of step_check(). Adds a line to `problems` for each thing that is wrong. */
void suite_check(const struct step *step, const struct evidence *evidence,
                 struct step_result *outcome, struct job_result *job, FILE *tests,
                 struct strv *problems);
