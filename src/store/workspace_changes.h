/* Whether a user's folder, in which a run has worked in place, is still as the run left it. */
#pragma once

#include "store/run.h"

/* Whether its workspace is outside the state folder. */
bool workspace_is_in_place(const struct run *run);
/* Notes what is at the top of that folder, when the run ends. */
void workspace_note_names(const struct run *run);
/* Something that has been changed or removed since, as a path in the folder; else NULL. What is new
 * at the top does not count. "." where that cannot be known. */
char *workspace_first_change(const struct run *run);
