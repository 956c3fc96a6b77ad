/* GitHub's filter patterns for branches, tags and paths. */
#pragma once

#include "base/error.h"

int event_glob_check(const char *pattern, struct error *err);
/* Whether a checked pattern, without its '!', matches the whole of `name`. */
bool event_glob_matches(const char *pattern, const char *name);
