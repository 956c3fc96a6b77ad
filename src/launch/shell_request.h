/* What `slurm-ci shell` is asked for. It is plain data, so it can be sent. */
#pragma once

#include "base/shape.h"
#include "base/strv.h"

struct shell_request {
    char *run;           /* an id, a prefix or "last" */
    char *job;           /* NULL for the first red one */
    char *step;          /* NULL for the first that failed */
    struct strv command; /* empty for an interactive shell */
    bool srun;           /* the command runs as srun's tasks */
    struct strv env;     /* as in struct request */
    char *time;          /* NULL for the job's own limit */
    long lease;          /* as in struct run_spec */
    char *terminal;      /* its type, or NULL where the streams are none */
};

extern const struct shape shell_request_shape;
/* Accepts all zeros. */
void shell_request_clear(struct shell_request *request);
