/* Reading YAML, through libyaml. Aliases and merge keys are resolved, and scalars stay text. */
#pragma once

#include "plan/yaml_node.h"

enum {
    DOCUMENT_BYTES_MAX = 1 << 20
};

/* Fills `root`, which is all zeros and is the caller's to clear, also after a failure. Top-level
 * keys that start with "x-" are a place for anchors, and are left out. */
int yaml_read(struct yaml_node *root, const char *bytes, size_t length, struct error *err);
