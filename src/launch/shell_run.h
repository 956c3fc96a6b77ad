/* A shell is a run of its own, with one job of one step. So it is submitted, limited, leased and
 * cancelled as any run is, and its files are apart from the earlier run's. */
#pragma once

#include "launch/shell_origin.h"

/* Makes and publishes that run. Submits nothing. */
int shell_run_create(struct run *run, struct context *context, const struct shell_origin *origin,
                     const struct shell_request *request, struct error *err);
