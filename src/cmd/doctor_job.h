/* doctor's tiny job, and what it proves: the partition, the account, the shared folder, the GPUs.
 */
#pragma once

#include "cli/context.h"
#include "cmd/doctor_findings.h"
#include "launch/request.h"

struct doctor_job {
    struct context *context;
    const struct request *request;       /* what the options ask for */
    const struct partitions *partitions; /* with their GPUs */
};

/* Runs the job, unless it is plain that it cannot start. A request to stop cancels it. */
void doctor_job_run(const struct doctor_job *doctor, struct findings *findings);
