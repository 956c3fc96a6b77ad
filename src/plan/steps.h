/* The steps of a job, with what is expected of each. */
#pragma once

#include "plan/plan.h"
#include "plan/yaml_node.h"

/* Replaces the job's steps, unless `list` is NULL. */
int steps_read(const struct yaml_node *list, struct job *job, struct error *err);
/* Lays an `env` map, which may be NULL, over `env`. */
int env_read(const struct yaml_node *map, struct strmap *env, struct error *err);
/* Checks a number, or a whole one, unless it holds a $NAME to be expanded later. */
int bound_check(const char *text, bool whole, struct error *err);
/* False for NULL, and for 0, which only permits a ctest that selects nothing. */
bool bound_wants_tests(const char *min_tests);
