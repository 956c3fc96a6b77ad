/* A rerun: a new run of an earlier one's commit and plan. The jobs that it does not run again get
 * their earlier results as outcomes before it is published, so the engine and the reporters take it
 * for a whole run. */
#pragma once

#include "cli/context.h"
#include "launch/request.h"

/* For a request with `rerun`, and a run from run_begin() that may have a workspace with the
 * commit's files. Completes both, and then does as launch_publish(). */
int rerun_publish(struct run *run, struct context *context, struct request *request,
                  const struct notifier *progress, struct error *err);
/* Gives the request the earlier run's origin. Returns whether it reports on that run's commit in
 * its own right, as a comment's does; then it keeps where its report goes. */
bool rerun_take_origin(struct request *request, const struct run_spec *earlier, const char *id);
