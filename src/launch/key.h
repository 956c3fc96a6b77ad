/* --key: taking over the run that the same command started before. */
#pragma once

#include "cli/context.h"
#include "launch/request.h"

/* Returns 1 with the run of that key, plan, commit and --env whose result nobody has collected.
 * Without one it does as run_begin() does, gives the new run the key, and returns 0. */
int launch_with_key(struct run *run, struct context *context, const struct request *request,
                    const struct plan *plan, struct error *err);
