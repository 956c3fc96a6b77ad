/* A zip around one file, which is never copied: the zip is `head`, the file's bytes, and `tail`.
 * The checksums are worked out in the background, while the caller sends the file. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "base/buf.h"
#include "base/digest.h"
#include "base/error.h"

/* All zeros is an unused one. It must not move while it is open. */
struct zip_stream {
    struct buf head;
    off_t length; /* of the file */

    /* Filled by zip_stream_finish(). */
    struct buf tail;
    char *sha256; /* of the whole zip */

    /* Private. */
    int fd;
    struct archive *zip;
    struct buf *keep; /* where the zip's next bytes go; NULL for those of the file */
    struct digest digest;
    pthread_t worker;
    bool working;
    atomic_bool abandoned;
    struct error failure;
};

/* `fd` stays the caller's. `name` is the file's in the zip. */
int zip_stream_open(struct zip_stream *stream, int fd, const char *name, struct error *err);
int zip_stream_finish(struct zip_stream *stream, struct error *err);
void zip_stream_clear(struct zip_stream *stream);
