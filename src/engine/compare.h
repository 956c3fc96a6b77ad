/* The two sides of a comparison, compared. */
#pragma once

#include "store/run.h"

/* Fills the comparison of a concluded result, and fails a pass that it does not bear out. */
void compare_conclude(const struct run *run, struct result *result);
