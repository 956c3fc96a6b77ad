#include "archive/gunzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include "base/text.h"

enum {
    GZIP_WRAPPER = 16
};

struct gunzip {
    struct byte_source compressed;
    z_stream stream;
    bool whole; /* the input so far ends with a member's end */
    unsigned char out[256 * 1024];
};

struct gunzip *gunzip_open(struct byte_source compressed)
{
    struct gunzip *gunzip = xcalloc(1, sizeof(*gunzip));

    gunzip->compressed = compressed;
    return must(inflateInit2(&gunzip->stream, GZIP_WRAPPER + MAX_WBITS) == Z_OK ? gunzip : NULL);
}

/* Returns 1 with input at hand, or 0 at a proper end. */
static int refill(struct gunzip *gunzip, struct error *err)
{
    z_stream *stream = &gunzip->stream;

    for (;;) {
        /* tar may pad the last block with zeros. */
        for (; gunzip->whole && stream->avail_in && !*stream->next_in; stream->avail_in--)
            stream->next_in++;
        if (stream->avail_in)
            return 1;

        const void *bytes;
        ssize_t got = gunzip->compressed.next(gunzip->compressed.context, &bytes, err);
        if (got == 0 && !gunzip->whole)
            return fail(err, "the archive is corrupt: it is cut short");
        if (got <= 0)
            return (int)got;
        stream->next_in = bytes;
        stream->avail_in = (uInt)got;
    }
}

ssize_t gunzip_next(struct gunzip *gunzip, const void **bytes, struct error *err)
{
    z_stream *stream = &gunzip->stream;

    *bytes = stream->next_out = gunzip->out;
    stream->avail_out = sizeof(gunzip->out);
    while (stream->next_out == gunzip->out) {
        int more = refill(gunzip, err);

        if (more <= 0)
            return more;
        int status = inflate(stream, Z_NO_FLUSH);
        gunzip->whole = status == Z_STREAM_END;
        if (gunzip->whole)
            inflateReset(stream);
        else if (status != Z_OK)
            return fail(err, "the archive is corrupt: %s", text_or(stream->msg, zError(status)));
    }
    return stream->next_out - gunzip->out;
}

void gunzip_destroy(struct gunzip *gunzip)
{
    if (gunzip)
        inflateEnd(&gunzip->stream);
    free(gunzip);
}
