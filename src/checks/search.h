/* Trying regular expressions on each line of a log, in one pass and in constant memory.
 *
 * On a line longer than LOG_WINDOW, a match may be cut once it is longer than LOG_OVERLAP. */
#pragma once

#include <regex.h>

#include "base/error.h"
#include "checks/log_lines.h"

struct match {
    const char *value; /* group 1, or the whole match if there is no group */
    /* To be shown, and so with secrets masked: the same, and the line, from shortly before the
     * match if it is long. */
    const char *shown;
    const char *line;
};

struct search {
    regex_t regex;
    regex_t prefilter;
    size_t resume; /* where the next match may start in the window */
    const struct secrets *secrets;
    void (*found)(void *context, const struct match *match);
    void *context;
};

/* All zeros is an empty one. */
struct searches {
    const struct secrets *secrets; /* may be NULL; patterns see the log as it is */
    VEC(struct search *) list;
};

/* Has `found` called for every match of a POSIX extended expression; matches do not overlap. */
int searches_add(struct searches *searches, const char *pattern,
                 void (*found)(void *context, const struct match *match), void *context,
                 struct error *err);
/* Reads the last `tail` bytes of the log, or all of it for 0. Without searches it reads nothing. */
int searches_run(struct searches *searches, const char *log, long tail, struct error *err);
void searches_clear(struct searches *searches);
