/* The part of the site file that only the planner reads. */
#pragma once

#include "plan/plan.h"
#include "plan/yaml_node.h"

struct site_layers {
    struct yaml_node root;
    enum container_runtime container_runtime;
    bool in_sandbox;
};
