/* Whether what the far side has sent has all that the code which shows and reports it relies on. */
#pragma once

#include "plan/plan.h"
#include "result/result.h"

bool plan_is_plausible(const struct plan *plan);
bool result_is_plausible(const struct result *result, const struct plan *plan);
