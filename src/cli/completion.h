/* Shell completions, from the tables of the commands. */
#pragma once

#include "cli/command.h"

/* The script for "bash" or "zsh". */
char *completion_script(const struct command *const *list, const char *shell, struct error *err);
