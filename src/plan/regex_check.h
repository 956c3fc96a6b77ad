/* The regular expressions of `match`. */
#pragma once

#include "base/error.h"

/* Fails for what is no POSIX extended expression, or would take long to compile. */
int regex_check(const char *text, bool needs_group, struct error *err);
