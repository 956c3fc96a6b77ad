/* Mirrors: a bare repository for each remote, which any number of processes may fetch into at once
 * and be killed in. A mirror's folder has the time of its last use. The address of a local remote
 * must be absolute. Each fetch first mends what a purge of old files has done to the mirror. */
#pragma once

#include "base/error.h"

/* Borrows everything. */
struct git_access {
    const char *mirrors; /* the folder that holds them */
    const char *server;  /* the one host that gets the token, as in https://github.com; or NULL */
    const char *token;   /* or NULL */
    const char *ca_file; /* that vouches for that server, or NULL */
    struct notifier notifier; /* hears that a mirror is made again */
};

/* The path of the remote's mirror, which is made, empty, if there is none. */
char *git_mirror(const struct git_access *access, const char *url, struct error *err);
/* Brings `ref`, as in refs/heads/main, into that mirror. Returns its commit. */
char *git_fetch(const struct git_access *access, const char *url, const char *ref,
                struct error *err);
/* Sees to it that the mirror has the commit, asking the remote only if it must. `hint` is a ref
 * that probably leads to it, or NULL. */
int git_fetch_commit(const struct git_access *access, const char *url, const char *commit,
                     const char *hint, struct error *err);
/* Asks the remote for the name of its default branch. */
char *git_default_branch(const struct git_access *access, const char *url, struct error *err);

/* Patterns of the refs that a remote's branches and tags have in its mirror, until this is cleared.
 */
struct git_names {
    char *mirror;
    char *branches;
    char *tags;
};

int git_fetch_names(struct git_names *names, const struct git_access *access, const char *url,
                    struct error *err);
/* Accepts all zeros. */
void git_names_clear(struct git_names *names);
