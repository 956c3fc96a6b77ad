/* What `slurm-ci-libslurm jobs PART` answers: a line of JSON for each job, in the private form of
 * slurm_job_shape, then the line below, without which no answer is whole. */
#pragma once

#define HELPER_NAME "slurm-ci-libslurm"
#define HELPER_LAST_LINE "{\"format\":1,\"end\":true}\n"

/* The exit status that blames the controller. Any other failure may be the helper's own. */
enum {
    HELPER_NO_CONTROLLER = 75
};
