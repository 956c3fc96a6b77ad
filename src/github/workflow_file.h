/* What the running workflow's own file says. */
#pragma once

#include <stdbool.h>

/* Whether that type of a pull request's events, such as "labeled", starts the workflow, by its file
 * in that commit of the checkout. False where the file cannot be read; `commit` may be NULL. */
bool workflow_file_watches(const char *type, const char *folder, const char *commit);
