/* A job's artifacts, from the copy that its script made as it ended (templates/artifacts.sh), or
 * from the workspace where it made none. `folder` is an attempt's. */
#pragma once

#include "archive/pack.h"
#include "store/run.h"

/* Whether the script has recorded a copy that we cannot see whole yet, as may happen on NFS. */
bool artifacts_are_late(const struct run *run, const char *folder);
/* Stores them below `name`, and adds to `notices` what the user should hear. */
int artifacts_pack(const struct run *run, const struct job *job, const char *folder,
                   struct pack *pack, const char *name, struct strv *notices, struct error *err);
/* Removes the copies of all attempts. */
void artifacts_remove_copies(const struct run *run);
