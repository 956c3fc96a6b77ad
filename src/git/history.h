/* A .git with history and tags, for `git-history`. It is always a new repository that has fetched
 * from the old one, so it has none of that one's config, hooks, stashes or credentials. */
#pragma once

#include "base/error.h"

/* Gives `folder`, a copy of the folder `source` of a working tree, the same HEAD, branches and
 * tags, and so each submodule. A .git that is there is replaced. `folder` may lack the files. Does
 * nothing where `source` has no commit. */
int git_history_copy(const char *source, const char *folder, struct error *err);
/* Says what keeps that folder from having all of its history, if anything does. */
void git_history_check(const char *source, const struct notifier *notifier);
