/* From a run's description to its result, as submit and compare do it. */
#pragma once

#include "cli/args.h"
#include "cli/context.h"
#include "github/trigger.h"

/* --lease, --detach, --dry-run, --pr and --sha. */
extern const struct option_spec run_options[];

/* Sets how long the jobs outlive their watcher, and refuses options that --detach rules out. */
int start_lease(struct run_spec *spec, const struct args *args, struct error *err);
/* Fills all three, which are all zeros, from the options and the workflow's event. That leaves the
 * request's jobs, and the spec's plan, workspace and command. */
int start_describe(struct run_spec *spec, struct trigger *trigger, struct plan_request *request,
                   const struct site *site, const struct args *args, struct error *err);
/* Watches a published run, or with --detach submits what it can and prints the id. Returns the
 * status to exit with, or -1. */
int start_run(struct run *run, struct context *context, const struct args *args, struct error *err);
