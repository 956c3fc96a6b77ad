/* A checkout for a run that a command starts. */
#pragma once

#include "cli/context.h"

enum checkout_part {
    CHECKOUT_FILES,
    CHECKOUT_HISTORY /* for a folder that has the files */
};

/* Checks the commit out into `folder`: from `repository`, or where that is too shallow to have it,
 * from its remote. */
int launch_check_out(const struct context *context, const struct origin *origin,
                     const char *repository, const char *commit, const char *folder,
                     enum checkout_part part, struct error *err);
