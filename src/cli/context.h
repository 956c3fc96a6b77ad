/* What nearly every command starts from. */
#pragma once

#include "plan/site.h"
#include "slurm/cluster.h"
#include "store/run.h"

struct context {
    struct site site;
    struct store store;
    struct cluster cluster;
};

/* Reads the site file and finds the state folder. Asks Slurm nothing. */
int context_load(struct context *context, struct error *err);
/* Opens the run that `name` means: an id, a unique prefix of one, or "last". */
int context_open_run(const struct context *context, const char *name, struct run *run,
                     struct error *err);
/* Whether what goes to that stream may have colours. */
bool wants_colour(int fd);
void context_clear(struct context *context);
