/* --dry-run. */
#pragma once

#include "cli/args.h"
#include "store/run.h"

/* Prints each job's script and sbatch command, and says what the run could cost. */
void dry_run(const struct run *run, const struct args *args);
