/* doctor's tiny job, and what it proves: the partition, the account, the shared folder, the GPUs.
 */
#pragma once

#include "cli/args.h"
#include "cli/context.h"
#include "cmd/doctor_findings.h"

struct doctor_job {
    struct context *context;
    const struct args *args;
    const struct partitions *partitions; /* with their GPUs */
    const char *target;                  /* or NULL */
};

/* Runs the job, unless it is plain that it cannot start. A request to stop cancels it. */
void doctor_job_run(const struct doctor_job *trial, struct findings *findings);
