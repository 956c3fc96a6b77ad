/* A page in one file. Its markup, style and script come from templates/; what it shows follows as
 * records, a kind and some JSON on each line, which the script only ever treats as text. */
#pragma once

#include "base/buf.h"
#include "base/shape.h"

struct html {
    int fd;
    int failure; /* the errno of the first write that failed */
    struct buf pending;
    char *ending;
};

/* `scripts` are the templates that draw the records, up to a NULL. `plain` is shown where scripts
 * do not run. */
void html_begin(struct html *html, int fd, const char *title, const char *const *scripts,
                const char *plain);
void html_record(struct html *html, const char *kind, const struct shape *shape,
                 const void *object);
/* The same for JSON that is there already, and may be anything. */
void html_json(struct html *html, const char *kind, const char *json);
/* Returns -1 with errno set if any of the page could not be written. */
int html_end(struct html *html);
void html_clear(struct html *html);
