/* Reading a gzip stream. libarchive's own reader does not check the CRC, so damage would pass. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Lends the next bytes of a stream until the next call. Returns how many, 0 at the end, or -1. */
struct byte_source {
    ssize_t (*next)(void *context, const void **bytes, struct error *err);
    void *context;
};

struct gunzip;

struct gunzip *gunzip_open(struct byte_source compressed);
/* As byte_source's. It returns 0 only after a whole stream with the right CRC. */
ssize_t gunzip_next(struct gunzip *gunzip, const void **bytes, struct error *err);
/* Accepts NULL. */
void gunzip_destroy(struct gunzip *gunzip);
