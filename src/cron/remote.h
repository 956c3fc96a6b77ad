/* A repository that is fetched from and, if it is on GitHub, reported to. */
#pragma once

#include "cron/cron.h"
#include "git/mirror.h"
#include "github/client.h"

/* Follows the words for what is wrong with a git address. */
#define CREDENTIAL_ADVICE                                                                          \
    "shows on git's command line, where other users can read it; put it in the file that the "     \
    "site file's github.token-file names, or for another host give it to a git credential helper"

struct remote {
    char *name; /* OWNER/NAME, or else the address without credentials */
    char *url;
    struct notifier notifier;
    char *mirrors;
    bool reports;         /* it is on GitHub, and there is a token */
    struct client client; /* all zeros without GitHub */
};

/* One of `repository` (OWNER/NAME) and `url` may be NULL. Asks nothing. */
int remote_open(struct remote *remote, const struct cron *cron, const char *repository,
                const char *url, struct error *err);
/* Accepts all zeros. */
void remote_clear(struct remote *remote);

/* Good until the next use of the client. */
int remote_access(struct remote *remote, struct git_access *access, struct error *err);
/* Returns the mirror's path, once it has the commit. `hint` is as for git_fetch_commit(). */
char *remote_mirror(struct remote *remote, const char *commit, const char *hint, struct error *err);
/* Fetches the branch, and returns its commit. */
char *remote_head(struct remote *remote, const char *branch, struct error *err);
char *remote_default_branch(struct remote *remote, struct error *err);
