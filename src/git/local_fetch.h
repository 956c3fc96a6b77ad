/* Filling a new repository from another on this host; private to this folder. */
#pragma once

#include "base/error.h"

/* Makes `folder` a repository whose origin is `url` without its credentials. `url` may be NULL. */
int local_init(const char *folder, const char *url, struct error *err);
/* Fetches the commit alone. */
int local_fetch_commit(const char *folder, const char *repository, const char *commit,
                       struct error *err);

/* Patterns of the repository's refs. */
struct local_refs {
    const char *tags;
    const char *origin; /* these become origin's branches; NULL for a working tree's own refs */
};

/* Fetches the commit and those refs, with all the history that the repository has. */
int local_fetch_history(const char *folder, const char *repository, const char *commit,
                        struct local_refs refs, struct error *err);
