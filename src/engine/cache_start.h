/* A supervisor's work for a job in a lasting workspace. */
#pragma once

#include "store/run.h"

/* Takes one for the run and gives it the files of `source`, unless that has been done for another
 * of its jobs. Then run_workspace() leads there. Gives up with ERROR_STOPPED at a request to stop.
 */
int cache_start(const struct run *run, const struct job *job, const char *source,
                struct error *err);
