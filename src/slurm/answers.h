/* Reading what squeue, sacct and the helper print. Each reader appends to its list, and fails
 * on an answer that it cannot fully make out, so that a job is never taken for gone by mistake. */
#pragma once

#include "slurm/job.h"

/* A job's name may hold any text, so squeue and sacct are told to end each field with a
 * `separator` that nobody could know. These give the option that asks for the fields. */
char *squeue_format(const char *separator);
char *sacct_format(void);

/* Reads those fields, and keeps the jobs whose name contains `part`. */
int answer_read_table(const char *text, const char *separator, const char *part,
                      struct slurm_jobs *jobs, struct error *err);
int answer_read_helper(const char *text, struct slurm_jobs *jobs, struct error *err);
