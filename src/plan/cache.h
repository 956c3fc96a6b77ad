/* The key `cache`, and which jobs work in a lasting workspace because of it. */
#pragma once

#include "plan/plan.h"
#include "plan/yaml_node.h"

/* Leaves `cache` alone for a missing node. */
int cache_read(const struct yaml_node *node, struct job_cache *cache, struct error *err);
/* Whether the pattern matches the path, or with `or_above` a folder that it lies in. Its wildcards
 * are the shell's, and `**` stands for any number of folders. */
bool cache_pattern_matches(const char *pattern, const char *path, bool or_above);
/* Whether any of them does. */
bool cache_patterns_match(const struct strv *patterns, const char *path, bool or_above);

bool plan_has_cache(const struct plan *plan);
/* Sets each job's `lasting`, and for that its `workspace` and `copy_of`.
 *
 * Every job still sees the files of all that it needs. So jobs that `needs` connects, in either
 * direction, leave the run's workspace together if one of them that works there has `cache`. A
 * variant's copy is a lasting one if a job in it has. */
void cache_assign(struct plan *plan);
