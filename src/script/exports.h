/* A job's `export` in its script. */
#pragma once

#include "base/buf.h"
#include "plan/plan.h"

/* Appends the lines of a step's function, or with NULL those of `prepare`. `named` has the names
 * of --env, which beat the job's exports, as the step's `env` does. */
void exports_put(struct buf *out, const struct job *job, const struct step *step,
                 const struct strv *named);
