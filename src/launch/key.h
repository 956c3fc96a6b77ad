/* --key: taking over the run that the same command started before. */
#pragma once

#include "cli/context.h"

/* Opens the run with that key, plan, commit and --env whose result nobody has collected, and
 * returns
 * 1. Without one it does as run_begin() does, gives the new run the key, and returns 0. */
int launch_with_key(struct run *run, struct context *context, const char *key,
                    const struct run_spec *spec, const struct strmap *variables, struct error *err);
