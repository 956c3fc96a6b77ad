/* Overlays: the site's defaults, a target, the job file's defaults, a job, a mode and a variant are
 * each a layer. */
#pragma once

#include "plan/plan.h"
#include "plan/yaml_node.h"

enum {
    RUN_JOBS_MAX = 2000
};

/* From the bottom up. */
enum layer {
    LAYER_DEFAULTS,
    LAYER_TARGET,
    LAYER_FILE_DEFAULTS,
    LAYER_JOB,
    LAYER_MODE,
    LAYER_VARIANT,
    LAYER_COUNT
};

/* The layers of one job; each may be NULL. */
struct stack {
    const struct yaml_node *layers[LAYER_COUNT];
};

/* Checks every key and value, also of the modes and variants inside. The functions below take
 * only layers that have passed. */
int layer_check(const struct yaml_node *map, enum layer layer, struct error *err);
/* The same for a map of named layers, which may be NULL. */
int layers_check(const struct yaml_node *map, enum layer layer, struct error *err);
/* Lays one over the job, which has `gpus` GPUs in the end (UNKNOWN if that is not known yet). The
 * first does that for the options of sbatch alone. */
int layer_apply_options(const struct yaml_node *map, struct job *job, long gpus, struct error *err);
int layer_apply(const struct yaml_node *map, struct job *job, long gpus, struct error *err);
/* Appends the names that a `shards` node, which may be NULL, gives. */
int shards_read(const struct yaml_node *shards, struct strv *names, struct error *err);

/* The value of `key` in the topmost layer that has it; NULL where none has, or it is unset. */
const struct yaml_node *stack_get(const struct stack *stack, const char *key);
/* The same for a key that holds text. */
const char *stack_text(const struct stack *stack, const char *key);
