/* The key `infrastructure`: by which signs a step's failure is the cluster's fault. */
#pragma once

#include "plan/plan.h"
#include "plan/yaml_node.h"

/* Adds the signs of `map`, which may be NULL, so that a job's do not hide its target's. */
int infrastructure_read(const struct yaml_node *map, struct fault_signs *signs, struct error *err);
