/* The sandbox's configuration: its files, and the environment that leads to them. */
#pragma once

#include "sandbox/layout.h"

/* Points this process at the sandbox, and away from any cluster or job that it ran in. */
void files_set_environment(const struct layout *layout);
/* Fills the folder. Call files_set_environment() first: this asks Slurm's programs what they can
 * do. */
int files_write(const struct layout *layout, struct error *err);
/* Once the cluster is up: takes PMIx back as the default where Slurm cannot load it, since that
 * would break every srun. */
int files_choose_mpi(const struct layout *layout, struct error *err);
