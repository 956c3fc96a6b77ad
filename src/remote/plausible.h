/* Whether what the far side has sent has all that the code which shows and reports it relies on. */
#pragma once

#include "result/result.h"
#include "store/run.h"

bool spec_is_plausible(const struct run_spec *spec);
bool result_is_plausible(const struct result *result, const struct plan *plan);
