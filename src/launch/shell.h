/* A shell, or one command, in an allocation like that of an earlier run's job. */
#pragma once

#include "cli/context.h"
#include "launch/shell_request.h"

/* Uses our standard streams, and must be called without threads. Returns the status to exit with,
 * once the allocation is given up; or -1 if there never was one. */
int shell_open(struct context *context, const struct shell_request *request, struct error *err);
