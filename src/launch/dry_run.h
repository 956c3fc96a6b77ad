/* --dry-run. */
#pragma once

#include "launch/request.h"
#include "store/run.h"

/* In place of launch_publish(): prints each job's script and sbatch command, and says what the run
 * could cost. */
int dry_run(struct run *run, const struct request *request, const struct site *site,
            struct error *err);
