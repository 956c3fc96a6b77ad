/* Whether a folder in which a run has worked is still as the run left it. */
#pragma once

#include "store/run.h"

/* Whether its workspace is outside the state folder. */
bool workspace_is_in_place(const struct run *run);
/* Notes what is at the top of that folder, when the run ends. */
void workspace_note_names(const struct run *run);
/* The path of something in the job's workspace that has changed since the run ended, or NULL. What
 * is new at the top of a user's folder does not count. Where it cannot be known, the folder's. */
char *workspace_first_change(const struct run *run, const struct job *job);
