/* Splitting a URL, or an address of git's form USER@HOST:PATH. Nothing is checked. */
#pragma once

#include <stdbool.h>

/* Where each part of SCHEME://USER:PASSWORD@HOST:PORT/PATH starts, within the text. The host is
 * after the last '@' before the first '/', so that no part of a password is taken for it. */
struct url_parts {
    bool has_scheme;
    const char *user;     /* the same as `host` if there is none */
    const char *password; /* at its ':'; NULL if there is none */
    const char *host;
    const char *port; /* at its ':'; the same as `path` if there is none */
    const char *path; /* at its '/', or its ':' where there is no scheme, or at the end */
};

struct url_parts url_split(const char *url);
