/* What looks as if it would expand and does not: $NAME in a literal value, and a workflow's
 * ${{ ... }} anywhere. */
#pragma once

#include "plan/yaml_node.h"

/* If `text` has a ${{ ... }}: that it will not expand, and what to write. Else NULL. */
char *unexpanded_expression(const char *text);
/* Warns of both kinds in a checked job file or site file. */
void unexpanded_warn(const struct yaml_node *root, const char *path,
                     const struct notifier *notifier);
