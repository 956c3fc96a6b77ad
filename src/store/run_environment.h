/* The environment that a run's jobs are submitted with. It is kept until the run ends, and stays
 * out of its scripts and its archive. */
#pragma once

#include "store/run.h"

int run_environment_save(const struct run *run, const struct strmap *env, struct error *err);
/* Fills `env`, which is empty, for sbatch. A run of format 1 may have only the short list. */
int run_environment_load(const struct run *run, struct strmap *env, struct error *err);
/* Also removes the values of --env. */
void run_environment_remove(const struct run *run);
