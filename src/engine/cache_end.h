/* Leaving a run's lasting workspaces to later runs. */
#pragma once

#include "store/run.h"

/* For a run whose jobs are all finished: releases those in which every job ended by itself. */
void cache_end(const struct run *run, const struct result *result);

/* Without .DELETE_ON_ERROR, make leaves what a failed recipe wrote and takes it for up to date the
 * next time. So does Ninja, once the command is again the one that last worked. This appends the
 * targets that they named as failed in the workspace's last run. */
void cache_read_cut_short(const char *folder, struct strv *targets);
void cache_forget_cut_short(const char *folder);
/* Whether the file may be one of them; which folder the tool was in is not known. */
bool cache_is_cut_short(const struct strv *targets, const char *path);
