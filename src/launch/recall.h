/* Asking again for what an earlier run was given. */
#pragma once

#include "launch/request.h"
#include "store/run.h"

/* A run keeps the names of its --env and --secret, but not the values. Adds those that the request
 * lacks, to be taken from this process, and the site file's secrets if the run had them; fails with
 * ERROR_SETUP for one that is not set here. */
int launch_recall_variables(struct request *request, const struct run_spec *earlier,
                            struct error *err);
