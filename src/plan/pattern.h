/* GitHub's filter patterns for branches, tags and paths. */
#pragma once

#include <regex.h>

#include "base/error.h"

struct pattern {
    regex_t regex;
    bool negative;
};

/* A list of them, in order. All zeros is an empty one. */
struct patterns {
    struct pattern *items;
    size_t count;
};

int patterns_add(struct patterns *patterns, const char *text, struct error *err);
/* The last pattern that matches the whole of `name` decides; without one the answer is no. */
bool patterns_match(const struct patterns *patterns, const char *name);
void patterns_clear(struct patterns *patterns);
