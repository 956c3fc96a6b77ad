/* A first job file and workflow for the project in the working folder. */
#pragma once

#include "base/error.h"

/* Borrows everything. */
struct init_files {
    const char *kind;      /* cmake, make or pytest; NULL to look at the folder */
    const char *target;    /* or NULL */
    const char *partition; /* or NULL */
    bool gpus;
    long minutes;
    const char *branch;
    const char *action; /* what follows `uses:`; NULL for plain steps */
};

char *init_files_job_file(const struct init_files *settings, struct error *err);
char *init_files_workflow(const struct init_files *settings);
