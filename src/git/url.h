/* The addresses of git remotes. */
#pragma once

#include <stdbool.h>

/* The address without a password, and for HTTP also without the user, who may be a token. */
char *git_url_public(const char *url);
/* Whether it holds a password. */
bool git_url_has_password(const char *url);
/* Whether an HTTP address has what looks like a token as its user, or after its '?'. */
bool git_url_has_token(const char *url);
/* SCHEME://HOST[:PORT], or NULL if the address has no scheme. */
char *git_url_origin(const char *url);
/* Whether it names a folder on this host. */
bool git_url_is_local(const char *url);
