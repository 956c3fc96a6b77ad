/* The command that runs a run again, for its reports. */
#pragma once

#include "base/strv.h"

/* Shell text, less the values of --env and what is only about output. `options` are --NAME=VALUE
 * or --NAME, and `command` is what follows "--". */
char *command_text(const char *verb, const struct strv *options, const struct strv *operands,
                   const struct strv *command);
