/* A repository's request for GPUs, as the site spells it. */
#pragma once

#include "plan/plan.h"
#include "plan/yaml_node.h"

/* Reads a layer's `node-gpus`, which may be NULL. */
int node_gpus_read(const struct yaml_node *node, struct job *job, struct error *err);

/* Gives `type` to the GPUs that have none, and moves the request to the sbatch option `option`
 * ("gres" or "gpus-per-node"), or drops it for "none". Either may be NULL. */
int gpu_spelling_apply(struct job *job, const char *type, const char *option, struct error *err);
