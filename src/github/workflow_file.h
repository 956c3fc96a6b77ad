/* What the running workflow's own file says. */
#pragma once

#include <stdbool.h>

/* Whether a new label on a pull request starts the workflow, by its file in that commit of the
 * checkout. False where the file cannot be read; `commit` may be NULL. */
bool workflow_file_watches_labels(const char *folder, const char *commit);
