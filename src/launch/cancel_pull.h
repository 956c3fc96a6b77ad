/* The comment `/slurm-ci cancel`. */
#pragma once

#include "cli/context.h"

/* Cancels the unfinished runs of the pull request, whoever has started them. Returns how many. */
long launch_cancel_pull(struct context *context, const char *repository, long pull);
