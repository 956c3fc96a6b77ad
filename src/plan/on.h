/* A job's `on`. */
#pragma once

#include "plan/planner.h"
#include "plan/yaml_node.h"

int trigger_check(const struct node *on, struct error *err);
/* Whether a job with this `on`, which has been checked or is NULL, runs without being named.
 * `event` is NULL for a run by hand. */
bool trigger_applies(const struct node *on, const struct event *event);
