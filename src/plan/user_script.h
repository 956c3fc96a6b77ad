/* A user's own sbatch script, read as sbatch reads it. */
#pragma once

#include "plan/plan.h"

enum {
    USER_SCRIPT_BYTES_MAX = 4 << 20 /* Slurm's own default */
};

/* Makes the script the job's one step, which it has already. The #SBATCH lines that sbatch will get
 * are added to `layer` (see options.h), and the indexes of an array to `tasks`. A byte-order mark
 * and the line ends of other systems are mended. */
int user_script_parse(const char *bytes, size_t length, struct job *job, struct strmap *layer,
                      struct strv *tasks, const struct notifier *notifier, struct error *err);
