/* Turning a plan into that of a comparison. */
#pragma once

#include "plan/plan.h"
#include "plan/site.h"

enum {
    ROUNDS_MAX = 100
};

/* Replaces the jobs with those of the side "before", followed by the same for "after". Each works
 * in the copy named after its side. The two of a job with metrics are partners, and run the steps
 * that have metrics `rounds` times. */
int plan_compare(struct plan *plan, long rounds, const struct site *site, struct error *err);
/* Whether that is the name of a step's second or later round. Accepts NULL. */
bool step_name_is_repeat(const char *name);
