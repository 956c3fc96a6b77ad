/* From a run's description to its result, as submit and compare do it. */
#pragma once

#include "cli/args.h"
#include "cli/context.h"

/* --lease, --detach, --dry-run, --pr and --sha. */
extern const struct option_spec run_options[];

/* Sets how long the spec's jobs outlive their watcher. */
int start_lease(struct run_spec *spec, const struct args *args, struct error *err);
/* Watches a published run, or with --detach submits what it can and prints the id. Returns the
 * status to exit with, or -1. */
int start_run(struct run *run, struct context *context, const struct args *args, struct error *err);
