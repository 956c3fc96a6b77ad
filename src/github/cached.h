/* The latest reply for a URL, kept on disk so that the next GET can be conditional. */
#pragma once

#include "http/http.h"

struct cached {
    char *path;
    struct buf text;
    const char *etag; /* NULL where there is none */
    const char *link;
    const char *body;
};

void cached_load(struct cached *cached, const char *folder, const char *url);
/* Keeps the reply for the URL that was loaded, if it has an ETag. */
void cached_store(const struct cached *cached, const char *folder, const struct http_reply *reply);
void cached_clear(struct cached *cached);
