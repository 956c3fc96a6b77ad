/* --ssh, for the commands that have it. */
#pragma once

#include "cli/args.h"
#include "cli/context.h"

extern const struct option_spec ssh_options[];

/* From the option or SLURM_CI_SSH; NULL for this host. */
const char *ssh_destination(const struct args *args);
/* context_load(), with the store of the copies of that destination's runs if there is one. */
int ssh_load_context(struct context *context, const struct args *args, struct error *err);
/* Appends the command's name, its options but --ssh and those that `except` (may be NULL) names,
 * and its operands. */
void ssh_arguments(struct strv *argv, const char *name, const struct args *args,
                   const char *except);
/* Runs the command there as it was typed, and returns its status. */
int ssh_pass_on(const char *name, const struct args *args, struct error *err);
