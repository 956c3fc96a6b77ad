/* Layers of sbatch options. Every option passes through here, so none that is reserved slips by.
 *
 * A layer is a map from long names to values, as in job.slurm, where a value may also be
 * OPTION_UNSET. */
#pragma once

#include "base/strmap.h"
#include "plan/yaml_node.h"

/* No real value holds a control character. */
#define OPTION_UNSET "\n"

/* Adds sbatch's arguments to the layer. With `own`, they are a script's, and the reserved options
 * that a script may have are collected there. *at ends as the index of a bad word. */
int options_from_words(struct strmap *layer, const struct strv *words, struct strmap *own,
                       size_t *at, struct error *err);
/* Adds the entries of a `slurm` map. */
int options_from_node(struct strmap *layer, const struct yaml_node *map, struct error *err);
/* Lays the layer over `options`, and removes from them what clashes with it. */
void options_overlay(struct strmap *options, const struct strmap *layer);
