/* A user's own sbatch script, read as sbatch reads it. */
#pragma once

#include "plan/plan.h"

enum {
    USER_SCRIPT_BYTES_MAX = 4 << 20 /* Slurm's own default */
};

/* Fills the script and the interpreter of `step`, and adds the #SBATCH lines to `layer` (see
 * options.h). A byte-order mark and the line ends of other systems are mended. */
int user_script_parse(const char *bytes, size_t length, struct step *step, struct strmap *layer,
                      const struct notifier *notifier, struct error *err);
