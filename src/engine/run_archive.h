/* What goes into a run's archive, and under which names. */
#pragma once

#include "engine/engine.h"

/* Writes the archive unless another process does so first. Of the jobs' own files, their artifacts
 * and $SLURM_CI_OUT, it leaves out those that do not fit on the disk or in a download. */
int run_archive_write(const struct run *run, const struct result *result,
                      const struct engine_hooks *hooks, struct error *err);
/* Writes to `fd` an archive of a finished run with none of those files. `why` follows "since". */
int run_archive_write_logs(const struct run *run, const struct result *result, const char *why,
                           int fd, struct error *err);
