/* Fresh checkouts. */
#pragma once

#include "git/mirror.h"

/* Makes `folder`, which is missing or empty, a checkout of one commit of `repository`: a mirror, or
 * any folder of a working tree, which is left as it is. Like a workflow's checkout it has no
 * history, and it shares no file with its source. Submodules come from the working tree where it
 * has them, and else through mirrors. */
int git_checkout(const struct git_access *access, const char *repository, const char *commit,
                 const char *folder, struct error *err);
/* Adds history, branches and tags to such a checkout and its submodules. A mirror fetches those
 * from `url`, or with NULL from its own address. */
int git_checkout_history(const struct git_access *access, const char *repository, const char *url,
                         const char *commit, const char *folder, struct error *err);
