/* doctor's look at what jobs get from the login files and the module system. */
#pragma once

#include "cmd/doctor_findings.h"
#include "plan/site.h"

void doctor_environment(const struct site *site, struct findings *findings);
