/* From options to a published run: what submit, nightly, poll, compare and doctor share. */
#pragma once

#include "cli/args.h"
#include "cli/context.h"
#include "plan/planner.h"
#include "store/run.h"

/* sbatch's options; and --file, --target, --mode, --name, --env and their like. */
extern const struct option_spec resource_options[], job_options[];

/* Fills the request from those options and nothing else: jobs and event are the caller's. `file`
 * is as given, or ".slurm-ci.yml". */
void launch_request(struct plan_request *request, const struct args *args);
/* Clears the lists and maps of such a request. */
void plan_request_clear(struct plan_request *request);

/* Adds to a spec that has its plan and origin what `args` (may be all zeros) and the site say.
 * `variables` gets the values of --env. launch_publish() does this itself. */
int launch_describe(struct run_spec *spec, const struct site *site, const struct args *args,
                    struct strmap *variables, struct error *err);
/* Shell text that repeats the command, less the values of --env and what is only about output. */
char *launch_command_text(const char *command, const struct args *args);

/* Publishes a run from run_begin() whose spec has its plan, origin, workspace, lease and report.
 * Adds what `args` (may be all zeros) and the site say, and first holds the plan against the
 * partitions and the day's budget: past the budget it fails with errno EDQUOT. Submits nothing. On
 * failure the caller removes the run. */
int launch_publish(struct run *run, struct context *context, const struct args *args,
                   struct error *err);
