/* The .git of a job's own workspace. */
#pragma once

#include "store/run.h"

/* If the plan has `git-history`, gives `copy`, which has the files of `source`, its history. */
int workspace_history_add(const struct run *run, const char *source, const char *copy,
                          struct error *err);
