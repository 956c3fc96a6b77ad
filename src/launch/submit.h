/* From a published run to its result, as submit and compare do it. */
#pragma once

#include "launch/request.h"
#include "watch/watch.h"

/* Watches the run, or if it is detached submits what it can and prints the id. Returns the status
 * to exit with, or -1. */
int launch_submit(struct run *run, struct context *context, const struct request *request,
                  const struct outputs *outputs, struct error *err);
