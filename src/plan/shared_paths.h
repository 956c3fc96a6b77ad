/* Report files that jobs of one run could take from each other. */
#pragma once

#include "plan/plan.h"

/* Tells of each pattern of `junit` or a metric that means the same files for two jobs which may run
 * at the same time. */
void plan_warn_of_shared_paths(const struct plan *plan, const struct notifier *notifier);
