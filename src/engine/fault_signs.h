/* Looking for the signs of `infrastructure` in a step that has failed. */
#pragma once

#include "base/secrets.h"
#include "plan/plan.h"
#include "result/result.h"

/* A failure that is the cluster's fault. All zeros where there is none. */
struct found_sign {
    struct step_result *step; /* borrowed */
    char *reason;
};

/* Only the first step that did not pass counts, since later ones may fail because of it. And only
 * if it is `failed`: a step that is killed for its time or memory prints such errors as it dies.
 * `folder` is the attempt's. */
void fault_signs_find(struct found_sign *sign, const struct job *job, const char *folder,
                      const struct secrets *secrets, struct job_result *result);
void found_sign_clear(struct found_sign *sign);
