/* Where the jobs of a rerun work. */
#pragma once

#include "cli/context.h"
#include "launch/rerun_find.h"

/* Sets the workspace of a new run that has its plan and its chosen jobs. If it has one already,
 * that holds the commit's files. Carries no job whose files are needed and gone, and takes the
 * `workspace` from each earlier result whose files the new run does not have. */
int rerun_place(struct run *run, struct earlier *earlier, const struct context *context,
                const struct notifier *progress, struct error *err);
