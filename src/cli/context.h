/* What nearly every command starts from. */
#pragma once

#include "plan/site.h"
#include "slurm/cluster.h"
#include "store/store.h"

struct context {
    struct site site;
    struct store store;
    struct cluster cluster;
};

/* Reads the site file and finds the state folder. Asks Slurm nothing. */
int context_load(struct context *context, struct error *err);
void context_clear(struct context *context);
