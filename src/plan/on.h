/* A job's `on`. */
#pragma once

#include "plan/planner.h"
#include "plan/yaml_node.h"

int on_check(const struct yaml_node *on, struct error *err);
/* Whether a job with this `on`, which has been checked or is NULL, runs without being named.
 * `event` is NULL for a run by hand. */
bool on_applies(const struct yaml_node *on, const struct event *event);
/* Whether the change from one event to the other makes the job apply, or begin to await. */
bool on_gains(const struct yaml_node *on, const struct event *before, const struct event *now);
/* Why the commit must not count as tested although the job is left out, or NULL: the pull request
 * can come to select it with no new commit, and a green status would outlast that. */
const char *on_awaits(const struct yaml_node *on, const struct event *event);
