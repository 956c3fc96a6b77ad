/* $NAME and ${NAME} in the job file's exports, patterns, bounds and mounts. */
#pragma once

#include "base/error.h"
#include "base/strmap.h"
#include "base/strv.h"

/* If a variable stands at *at, returns its name and moves past it. */
char *variable_take(const char **at);
/* Moves past the next variable and returns its name; NULL, at the end, if there is none. */
char *variable_next(const char **at);
/* Fails for a '$' that starts no variable. */
int variable_check(const char *text, struct error *err);
/* Adds the names in `text`, which may be NULL, unless they are there already. */
void variable_names(const char *text, struct strv *names);
/* `text` with the values put in, and a backslash before each of their characters that is in
 * `escaped`. NULL if a variable is not set. */
char *variable_expand(const char *text, const struct strmap *values, const char *escaped);
