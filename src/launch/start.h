/* Publishing a run whose request may come from a comment. */
#pragma once

#include "cli/context.h"
#include "launch/request.h"

/* launch_publish(), after what a rerun or a cancel asks for. `progress` hears what is not worth a
 * mail. */
int launch_start(struct run *run, struct context *context, struct request *request,
                 const struct notifier *progress, struct error *err);
