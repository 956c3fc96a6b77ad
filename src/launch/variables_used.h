/* The variables that a run's steps use, and that are set here but would not reach them. */
#pragma once

#include "plan/plan.h"

/* Adds those that a --script names to `env`, but for credentials, and tells of them and of the
 * others. `named` has those of --env. With no `env` the jobs run on another host, and none is
 * added. */
void variables_used_check(struct strmap *env, const struct plan *plan, const struct strmap *named,
                          const struct notifier *notifier);
