/* The names that a job goes by, in Slurm and in the archive. */
#pragma once

#include "plan/plan.h"

/* JOB.RUN.TOKEN, with a fresh token. */
char *names_slurm_job(const struct job *job, const char *run);
/* The run that a Slurm job of that name belongs to, or NULL. */
char *names_run_of(const char *slurm_name);
/* Its folder in the archive: that of an earlier attempt, counted from 1, or with 0 the last one's.
 */
char *names_job_folder(const struct job *job, size_t earlier);
/* Within that folder, a file of the step, from 0. `ending` is STEP_LOG or its like. */
char *names_step_file(const char *name, size_t step, const char *ending);

#define NAMES_PREPARE_LOG "prepare.log"
