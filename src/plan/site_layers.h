/* The part of the site file that only the planner reads. */
#pragma once

#include "plan/node.h"
#include "plan/plan.h"

struct site_layers {
    struct node root;
    enum container_runtime container_runtime;
    bool in_sandbox;
};
