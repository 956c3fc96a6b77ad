/* Reading what squeue, sacct and the helper print. Each reader appends to its list, and fails on an
 * answer that it cannot fully make out, so that a job is never taken for gone by mistake. */
#pragma once

#include "slurm/job.h"

enum table_source {
    FROM_SQUEUE,
    FROM_SACCT
};

/* The option that asks for a job's fields. A name may hold any text, so each field must end with
 * a `separator` that nobody could know; sacct is told of it by another option. */
char *answer_format_option(enum table_source source, const char *separator);
/* Reads those fields, and keeps the jobs whose name contains `part`. */
int answer_read_table(enum table_source source, const char *text, const char *separator,
                      const char *part, struct slurm_jobs *jobs, struct error *err);
int answer_read_helper(const char *text, struct slurm_jobs *jobs, struct error *err);

/* [[DAYS-]HH:]MM:SS in seconds; UNKNOWN for anything else, such as UNLIMITED or NULL. */
long answer_read_duration(const char *text);
