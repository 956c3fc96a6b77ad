/* From a request to a published run: what submit, nightly, poll, compare and doctor share. */
#pragma once

#include "cli/context.h"
#include "launch/request.h"

/* Fills `plan`, which is all zeros. The job file is looked for in `folder`, or with NULL here. */
int launch_plan(struct plan *plan, const struct request *request, const char *folder,
                const struct site *site, const struct notifier *notifier, struct error *err);
/* Whether the run will have `git-history`, for those who must know before it is planned. */
bool launch_wants_git_history(const struct request *request, const char *folder);
/* Lets a run that is not yet published keep its commit's overall status. `folder` is as above. */
void launch_select(struct run *run, const struct request *request, const char *folder,
                   const struct site *site);
/* Fills what a spec says of where the run comes from and reports to, but for its site. */
void launch_describe_origin(struct run_spec *spec, const struct request *request);
/* Fills all of a spec but its plan and workspace. launch_publish() does this itself. */
void launch_describe(struct run_spec *spec, const struct request *request, const struct site *site);
/* Fills `env` with what the plan's jobs are submitted with, and says what they will miss. `named`
 * has the variables of --env. launch_publish() does this itself. */
int launch_environment(struct strmap *env, const struct plan *plan, const struct strmap *named,
                       const struct site *site, struct error *err);
/* Publishes a run from run_begin() whose spec has its plan and workspace, if the plan fits the
 * partitions (else ERROR_INPUT) and the day's budget. Submits nothing. On failure the caller
 * removes the run. */
int launch_publish(struct run *run, struct context *context, const struct request *request,
                   struct error *err);
/* The same, but unless `given` is empty it stands in for launch_environment(). */
int launch_publish_with(struct run *run, struct context *context, const struct request *request,
                        const struct strmap *given, struct error *err);
