/* The site's GPU-hours for a day. */
#pragma once

#include "plan/site.h"
#include "store/run.h"

/* Fails with ERROR_NO_BUDGET unless the last 24 hours' runs, all that unfinished runs could still
 * cost, and this plan fit in the limit together. A plan that never would is ERROR_INPUT. */
int budget_check(const struct store *store, const struct limits *limits, const struct plan *plan,
                 struct error *err);
/* budget_check() and run_publish() as one act: a published run is what takes from the budget. */
int budget_publish(struct run *run, const struct limits *limits, struct error *err);
