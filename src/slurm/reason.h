/* Why a job waits. */
#pragma once

#include <stdbool.h>

/* Slurm's word for it in plain words, followed by that word in brackets. Accepts NULL. */
char *reason_explain(const char *reason);
/* Whether the request can never be granted as it stands. An unknown reason may clear. */
bool reason_is_permanent(const char *reason);
/* Whether the hours of its account or QOS do not cover the job. */
bool reason_is_budget(const char *reason);
/* Whether Slurm held the job because its launch or a prolog failed. */
bool reason_is_launch_failure(const char *reason);
