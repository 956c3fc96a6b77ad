/* The files of a job's attempts that reporters may read. Each function returns a path, at which
 * there may be nothing. Open it with file_open_untrusted(), and read a log with masked_read()
 * and the spec's `masked`. `job` and `step` are positions in the
 * plan, from 0, and the attempt is the job's latest. */
#pragma once

#include "store/run.h"

char *evidence_step_log(const struct run *run, size_t job, size_t step);
/* What was said outside any step: by Slurm and the script, or by `prepare` if it came no further.
 */
char *evidence_slurm_log(const struct run *run, size_t job);
/* A test_case_shape on each line, once the job is finished. */
char *evidence_tests(const struct run *run, size_t job);
char *evidence_gpu_samples(const struct run *run, size_t job, size_t step);
