/* Laying lines over a slurm.conf. Slurm itself complains of a key that it meets twice. */
#pragma once

#include "base/strv.h"

/* Adds `line` to `lines`, in place of an earlier one for the same key. A line for a node or a
 * partition that exists changes only the properties that it names. */
void conf_overlay(struct strv *lines, const char *line);
