/* The lines of a job's script that run a user's sbatch script; see templates/job-script.sh. */
#pragma once

#include "base/buf.h"
#include "plan/plan.h"

/* Appends what comes between saving the script and starting it. */
void batch_put_setup(struct buf *out, const struct job *job, const struct step *step,
                     long patience);
