/* The near side of --ssh, for each command. It has the event, the checkout and GitHub's token. All
 * return the status to exit with, or -1. The context's store is that of mirror_store(). */
#pragma once

#include "remote/upload.h"
#include "watch/watch.h"

/* `folders` has the workspace, and for a comparison then its base. `copy`, which may be NULL, gets
 * the local copy of the run, if there is one. */
int near_submit(struct context *context, const char *destination, const struct request *request,
                const struct selection *folders, size_t count, const struct outputs *outputs,
                struct run *copy, struct error *err);
/* With a reason in `cancel`, the run is cancelled first. */
int near_watch(struct context *context, const char *destination, const char *run,
               const char *cancel, const struct watch *how, struct result *result,
               struct error *err);
int near_logs(struct context *context, const char *destination, const char *run, const char *job,
              bool follow, struct error *err);
/* Runs a command of slurm-ci there, in a folder with `files` (may be NULL). What it prints goes to
 * `output`, or with NULL is printed. If it could not be run, `err` says why. */
int near_command(const char *destination, const struct strv *argv, const struct strmap *files,
                 struct buf *output, struct error *err);
/* Makes *path one that means the same there, and adds the file to `files`. */
void near_send_file(char **path, const char *name, struct strmap *files);
