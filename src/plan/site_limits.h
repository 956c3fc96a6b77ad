/* The site's limits on one run. */
#pragma once

#include "plan/plan.h"
#include "plan/site.h"

/* Refuses a job that exceeds them. One without a time limit gets the site's. */
int limits_apply_to_job(const struct site *site, struct job *job, struct error *err);
int limits_check_plan(const struct site *site, const struct plan *plan, struct error *err);
