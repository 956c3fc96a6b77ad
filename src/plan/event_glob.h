/* GitHub's filter patterns for branches, tags and paths. */
#pragma once

#include "base/error.h"

int pattern_check(const char *pattern, struct error *err);
/* Whether a checked pattern, without its '!', matches the whole of `name`. */
bool pattern_matches(const char *pattern, const char *name);
