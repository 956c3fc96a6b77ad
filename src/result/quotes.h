/* The texts in a job's result that may quote what the job wrote. */
#pragma once

#include "base/secrets.h"
#include "result/result.h"

/* Masks them. Whoever cuts such a text short must have masked it before. */
void quotes_mask(struct job_result *job, const struct secrets *secrets);
