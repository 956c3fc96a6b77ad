/* A first job file and workflow for the project in the working folder. */
#pragma once

#include "base/error.h"

/* Borrows everything. */
struct starter {
    const char *kind;      /* cmake, make or pytest; NULL to look at the folder */
    const char *target;    /* or NULL */
    const char *partition; /* or NULL */
    bool gpus;
    long minutes;
    const char *branch;
    const char *action; /* what follows `uses:`; NULL for plain steps */
};

char *starter_job_file(const struct starter *starter, struct error *err);
char *starter_workflow(const struct starter *starter);
