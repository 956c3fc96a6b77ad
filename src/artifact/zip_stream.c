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
    struct zip_stream *envelope = context;

    (void)zip;
    digest_add(&envelope->digest, bytes, length);
    if (envelope->keep)
        buf_add(envelope->keep, bytes, length);
    return (la_ssize_t)length;
}

static int fail_zip(const struct zip_stream *envelope, struct error *err)
{
    return fail(err, "cannot make a zip: %s",
                text_or(archive_error_string(envelope->zip), "libarchive failed"));
}

static int pass_through(struct zip_stream *envelope, struct error *err)
{
    AUTO_FREE char *chunk = xcalloc(1, CHUNK_SIZE);

    for (off_t at = 0; at < envelope->length && !envelope->abandoned;) {
        ssize_t got = pread(envelope->fd, chunk, CHUNK_SIZE, at);

        if (got < 0)
            return fail_errno(err, "cannot read the archive");
        if (got == 0)
            return fail(err, "the archive shrank while it was read");
        if (archive_write_data(envelope->zip, chunk, (size_t)got) < 0)
            return fail_zip(envelope, err);
        at += got;
    }
    envelope->keep = &envelope->tail;
    return archive_write_close(envelope->zip) == ARCHIVE_OK ? 0 : fail_zip(envelope, err);
}

static void *work(void *context)
{
    struct zip_stream *envelope = context;

    if (pass_through(envelope, &envelope->failure) == 0)
        envelope->sha256 = digest_finish(&envelope->digest);
    return NULL;
}

static int write_head(struct zip_stream *envelope, const char *name, time_t modified)
{
    struct archive *zip = envelope->zip;
    struct archive_entry *entry = must(archive_entry_new());

    archive_entry_copy_pathname(entry, name);
    archive_entry_set_mode(entry, S_IFREG | 0644);
    archive_entry_set_size(entry, envelope->length);
    archive_entry_set_mtime(entry, modified, 0);
    /* Stored and unbuffered, the file's bytes come out as they go in. */
    bool written = archive_write_set_format_zip(zip) == ARCHIVE_OK &&
                   archive_write_zip_set_compression_store(zip) == ARCHIVE_OK &&
                   archive_write_set_bytes_per_block(zip, 0) == ARCHIVE_OK &&
                   archive_write_open(zip, envelope, NULL, take, NULL) == ARCHIVE_OK &&
                   archive_write_header(zip, entry) == ARCHIVE_OK;
    archive_entry_free(entry);
    return written ? 0 : -1;
}

int zip_stream_open(struct zip_stream *envelope, int fd, const char *name, struct error *err)
{
    struct stat status;

    if (fstat(fd, &status) < 0)
        return fail_errno(err, "cannot read the archive");
    envelope->fd = fd;
    envelope->length = status.st_size;
    envelope->zip = must(archive_write_new());
    envelope->keep = &envelope->head;
    if (write_head(envelope, name, status.st_mtime) < 0)
        return fail_zip(envelope, err);
    envelope->keep = NULL;
    envelope->worker = signals_start_thread(work, envelope);
    envelope->working = true;
    return 0;
}

int zip_stream_seal(struct zip_stream *envelope, struct error *err)
{
    if (envelope->working)
        pthread_join(envelope->worker, NULL);
    envelope->working = false;
    return envelope->sha256 ? 0 : fail_from(err, &envelope->failure);
}

void zip_stream_clear(struct zip_stream *envelope)
{
    envelope->abandoned = true;
    zip_stream_seal(envelope, NULL);
    archive_write_free(envelope->zip);
    envelope->zip = NULL;
    buf_clear(&envelope->head);
    buf_clear(&envelope->tail);
    digest_clear(&envelope->digest);
    replace(&envelope->sha256, NULL);
}
