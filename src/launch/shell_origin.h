/* The step of an earlier run that a shell is to be like. */
#pragma once

#include "cli/context.h"
#include "launch/shell_request.h"

struct shell_origin {
    struct run run;
    struct result result;
    /* These point into the two above. */
    const struct job *job;
    const struct job_result *outcome;
    const struct step *step;
    char *workspace;
};

/* Fills `origin`, which is all zeros. Fails, with the cure, where no shell can be like it. */
int shell_origin_find(struct shell_origin *origin, struct context *context,
                      const struct shell_request *request, struct error *err);
/* The failure for a workspace that no longer has the job's files. */
int shell_origin_fail_gone(const struct shell_origin *origin, struct error *err);
void shell_origin_clear(struct shell_origin *origin);
