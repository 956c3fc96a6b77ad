#include "artifact/zip_stream.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/signals.h"
#include "base/text.h"

enum {
    CHUNK_SIZE = 128 * 1024
};

static la_ssize_t take(struct archive *zip, void *context, const void *bytes, size_t length)
{
    struct zip_stream *stream = context;

    (void)zip;
    digest_add(&stream->digest, bytes, length);
    if (stream->keep)
        buf_add(stream->keep, bytes, length);
    return (la_ssize_t)length;
}

static int fail_zip(const struct zip_stream *stream, struct error *err)
{
    return fail(err, "cannot make a zip: %s",
                text_or(archive_error_string(stream->zip), "libarchive failed"));
}

static int pass_through(struct zip_stream *stream, struct error *err)
{
    AUTO_FREE char *chunk = xcalloc(1, CHUNK_SIZE);

    for (off_t at = 0; at < stream->length && !stream->abandoned;) {
        ssize_t got = pread(stream->fd, chunk, CHUNK_SIZE, at);

        if (got < 0)
            return fail_errno(err, "cannot read the archive");
        if (got == 0)
            return fail(err, "the archive shrank while it was read");
        if (archive_write_data(stream->zip, chunk, (size_t)got) < 0)
            return fail_zip(stream, err);
        at += got;
    }
    stream->keep = &stream->tail;
    return archive_write_close(stream->zip) == ARCHIVE_OK ? 0 : fail_zip(stream, err);
}

static void *work(void *context)
{
    struct zip_stream *stream = context;

    if (pass_through(stream, &stream->failure) == 0)
        stream->sha256 = digest_finish(&stream->digest);
    return NULL;
}

static int write_head(struct zip_stream *stream, const char *name, time_t modified)
{
    struct archive *zip = stream->zip;
    struct archive_entry *entry = must(archive_entry_new());

    archive_entry_copy_pathname(entry, name);
    archive_entry_set_mode(entry, S_IFREG | 0644);
    archive_entry_set_size(entry, stream->length);
    archive_entry_set_mtime(entry, modified, 0);
    /* Stored and unbuffered, the file's bytes come out as they go in. */
    bool written = archive_write_set_format_zip(zip) == ARCHIVE_OK &&
                   archive_write_zip_set_compression_store(zip) == ARCHIVE_OK &&
                   archive_write_set_bytes_per_block(zip, 0) == ARCHIVE_OK &&
                   archive_write_open(zip, stream, NULL, take, NULL) == ARCHIVE_OK &&
                   archive_write_header(zip, entry) == ARCHIVE_OK;
    archive_entry_free(entry);
    return written ? 0 : -1;
}

int zip_stream_open(struct zip_stream *stream, int fd, const char *name, struct error *err)
{
    struct stat status;

    if (fstat(fd, &status) < 0)
        return fail_errno(err, "cannot read the archive");
    stream->fd = fd;
    stream->length = status.st_size;
    stream->zip = must(archive_write_new());
    stream->keep = &stream->head;
    if (write_head(stream, name, status.st_mtime) < 0)
        return fail_zip(stream, err);
    stream->keep = NULL;
    stream->worker = signals_start_thread(work, stream);
    stream->working = true;
    return 0;
}

int zip_stream_finish(struct zip_stream *stream, struct error *err)
{
    if (stream->working)
        pthread_join(stream->worker, NULL);
    stream->working = false;
    return stream->sha256 ? 0 : fail_from(err, &stream->failure);
}

void zip_stream_clear(struct zip_stream *stream)
{
    stream->abandoned = true;
    zip_stream_finish(stream, NULL);
    archive_write_free(stream->zip);
    stream->zip = NULL;
    buf_clear(&stream->head);
    buf_clear(&stream->tail);
    digest_clear(&stream->digest);
    replace(&stream->sha256, NULL);
}
