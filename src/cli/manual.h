/* Manual pages, from the tables of the commands. */
#pragma once

#include "cli/command.h"

/* The page's name, as in slurm-ci-artifacts-list. */
char *manual_name(const struct command *command);
/* The roff text of slurm-ci(1), and of one command's page. */
char *manual_overview(const struct command *const *list);
char *manual_page(const struct command *command);
