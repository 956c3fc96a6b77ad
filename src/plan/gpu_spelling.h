/* A repository's request for GPUs, as the site spells it. */
#pragma once

#include "plan/plan.h"

/* Gives `type` to the GPUs that have none, and moves the request to the sbatch option `option`
 * ("gres" or "gpus-per-node"). Either may be NULL. */
int gpu_spelling_apply(struct job *job, const char *type, const char *option, struct error *err);
