/* The options of a user's script that sbatch never gets, because slurm-ci needs them for itself.
 * The job's script gives the user's what they would have given it. */
#pragma once

#include "plan/plan.h"

/* Carries out `options` (by long name) in the job, whose one step is the script. Appends the
 * indexes of --array to `tasks`. What sbatch can be given after all is added to `layer`. */
int script_options_apply(const struct strmap *options, struct job *job, struct strmap *layer,
                         struct strv *tasks, const struct notifier *notifier, struct error *err);
/* Adds this process's values of the variables that a script's --export names, where `variables`
 * has none yet. */
void script_options_variables(const struct plan *plan, struct strmap *variables);
