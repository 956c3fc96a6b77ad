/* The site's GPU-hours for a day. */
#pragma once

#include "plan/site.h"
#include "store/run.h"

/* Fails with ERROR_INPUT if the plan alone is more than a day's budget. */
int budget_could_fit(const struct limits *limits, const struct plan *plan, struct error *err);
/* Does that, and fails with ERROR_NO_BUDGET unless the last 24 hours' runs, all that unfinished
 * runs could still cost, and this plan fit in the limit together. */
int budget_check(const struct store *store, const struct limits *limits, const struct plan *plan,
                 struct error *err);
/* budget_check() and run_publish() as one act: a published run is what takes from the budget. */
int budget_publish(struct run *run, const struct limits *limits, struct error *err);
