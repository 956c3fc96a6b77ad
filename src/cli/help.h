/* What --help prints. */
#pragma once

#include "cli/command.h"

/* Lists the commands whose name starts with `prefix`. */
void help_overview(const struct command *const *list, const char *prefix);
void help_command(const struct command *command);
