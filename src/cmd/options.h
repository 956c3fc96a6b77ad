/* The options that several commands share, and what they ask for. */
#pragma once

#include "cli/args.h"
#include "github/trigger.h"
#include "launch/request.h"
#include "watch/watch.h"

/* sbatch's; --file, --target and their like; --lease, --detach and their like; --result and
 * --archive; --verbose. */
extern const struct option_spec resource_options[], job_options[], run_options[], output_options[],
    cron_options[];

/* Appends the resource and job options that were given, as request_apply() takes them. */
void options_settings(const struct args *args, struct strv *settings);
/* Whether a --secret has its value after it. */
bool options_show_secret(const struct args *args);
/* How long the jobs outlive their watcher. Refuses the options that --detach rules out. */
int options_lease(const struct args *args, long *lease, struct error *err);
/* Borrows from `args`. */
struct outputs options_outputs(const struct args *args);
/* Fills both, which are all zeros, from the options and the workflow's event. The request has jobs
 * only if the event names them. */
int options_request(struct request *request, struct trigger *trigger, const char *verb,
                    const struct args *args, const struct site *site, struct error *err);
