/* Where the token comes from. Only the client uses the functions. */
#pragma once

#include "base/error.h"
#include "plan/site.h"

enum credentials_kind {
    CREDENTIALS_NONE,
    CREDENTIALS_ENVIRONMENT,
    CREDENTIALS_FILE,
    CREDENTIALS_APP,
};

struct credentials {
    enum credentials_kind kind;
    const char *source; /* for messages: the variable's name, or the file's path */
    const char *app_id;
    char *token;    /* NULL until it is needed */
    double made_at; /* of an App's token, by clock_now(), as is */
    double renew_at;
};

/* Chooses the source. `settings` is NULL where the site file's credentials are for another host. */
void credentials_find(struct credentials *credentials, const struct github_settings *settings);
/* Sets `token` from the variable or the file. */
int credentials_read(struct credentials *credentials, struct error *err);
/* The signed claim with which an App asks for a token. `now` is seconds since the epoch. */
char *credentials_app_jwt(const struct credentials *credentials, double now, struct error *err);
/* Wipes the token, and keeps the source. */
void credentials_forget(struct credentials *credentials);
