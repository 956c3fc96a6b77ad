#include "archive/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

#include "archive/extract.h"
#include "base/signals.h"
#include "base/text.h"

enum {
    CHUNK_SIZE = 256 * 1024,
    MAGIC_SIZE = 2,
    /* What a tar may spend on an entry besides its content: headers, a long name, padding. */
    ENTRY_OVERHEAD = 16 * 1024
};

/* The caller's descriptor, whose first bytes we have looked at. */
struct input {
    int fd;
    size_t pending;
    char chunk[CHUNK_SIZE];
};

/* A tar or a zip, read from a source. */
struct reader {
    struct archive *archive;
    struct byte_source source;
    struct error cause; /* of the source's failure, which says more than libarchive can */
    char chunk[CHUNK_SIZE];
};

/* The tar inside a gzip stream. */
struct inflated {
    struct gunzip *gunzip;
    struct extraction *extraction;
    long bytes;
};

static ssize_t input_fill(struct input *input, struct error *err)
{
    ssize_t got = TEMP_FAILURE_RETRY(
        read(input->fd, input->chunk + input->pending, CHUNK_SIZE - input->pending));

    if (got < 0)
        return fail_errno(err, "cannot read the archive");
    input->pending += (size_t)got;
    return got;
}

static ssize_t input_next(void *context, const void **bytes, struct error *err)
{
    struct input *input = context;

    if (!input->pending && input_fill(input, err) < 0)
        return -1;
    ssize_t length = (ssize_t)input->pending;
    *bytes = input->chunk;
    input->pending = 0;
    return length;
}

static la_ssize_t reader_pull(struct archive *archive, void *context, const void **bytes)
{
    struct reader *reader = context;

    (void)archive;
    if (*reader->cause.text)
        return -1;
    return reader->source.next(reader->source.context, bytes, &reader->cause);
}

static int reader_fail(const struct reader *reader, struct error *err)
{
    if (*reader->cause.text)
        return fail_from(err, &reader->cause);
    return fail(err, "the archive is corrupt: %s",
                text_or(archive_error_string(reader->archive), "it is cut short"));
}

/* The content of the current entry. */
static ssize_t reader_next(void *context, const void **bytes, struct error *err)
{
    struct reader *reader = context;
    ssize_t got = archive_read_data(reader->archive, reader->chunk, CHUNK_SIZE);

    *bytes = reader->chunk;
    return got < 0 ? reader_fail(reader, err) : got;
}

static int unpack_tarball(struct extraction *extraction, struct byte_source source,
                          struct error *err);

static bool is_tarball(struct archive_entry *entry)
{
    const char *name = archive_entry_pathname(entry);

    return name && !strchr(name, '/') && text_ends(name, ".tar.gz");
}

static int read_entries(struct extraction *extraction, struct reader *reader, bool is_zip,
                        struct error *err)
{
    struct byte_source content = {reader_next, reader};
    struct archive_entry *entry;

    if (archive_read_open(reader->archive, reader, NULL, reader_pull, NULL) != ARCHIVE_OK)
        return reader_fail(reader, err);
    for (bool first = true;; first = false) {
        int status = archive_read_next_header(reader->archive, &entry);

        if (status == ARCHIVE_EOF && !*reader->cause.text)
            return 0;
        /* A warning is about a name that is no UTF-8. */
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return reader_fail(reader, err);
        if (is_zip && first && is_tarball(entry))
            status = unpack_tarball(extraction, content, err);
        else
            status = extract_entry(extraction, entry, content, err);
        if (status < 0)
            return -1;
    }
}

static int unpack_entries(struct extraction *extraction, struct byte_source source, bool is_zip,
                          struct error *err)
{
    AUTO_FREE struct reader *reader = xcalloc(1, sizeof(*reader));

    reader->archive = must(archive_read_new());
    reader->source = source;
    if (is_zip)
        archive_read_support_format_zip_streamable(reader->archive);
    else
        archive_read_support_format_tar(reader->archive);

    int outcome = read_entries(extraction, reader, is_zip, err);
    archive_read_free(reader->archive);
    return outcome;
}

/* Bytes that belong to no file are limited too, or a small archive could keep us busy for hours. */
static ssize_t inflated_next(void *context, const void **bytes, struct error *err)
{
    struct inflated *inflated = context;
    const struct extraction *extraction = inflated->extraction;
    long unexplained =
        inflated->bytes - extraction->totals.bytes - extraction->entries * ENTRY_OVERHEAD;

    if (extract_check(extraction, unexplained - 4L * CHUNK_SIZE, err) < 0)
        return -1;
    ssize_t got = gunzip_next(inflated->gunzip, bytes, err);
    inflated->bytes += got;
    return got;
}

static int unpack_tarball(struct extraction *extraction, struct byte_source source,
                          struct error *err)
{
    struct inflated inflated = {.gunzip = gunzip_open(source), .extraction = extraction};
    struct byte_source tar = {inflated_next, &inflated};
    ssize_t got = unpack_entries(extraction, tar, false, err) < 0 ? -1 : 1;
    const void *bytes;

    while (got > 0) /* the CRC comes last */
        got = inflated_next(&inflated, &bytes, err);
    gunzip_destroy(inflated.gunzip);
    return (int)got;
}

static int unpack_input(struct extraction *extraction, struct input *input, struct error *err)
{
    struct byte_source source = {input_next, input};
    ssize_t got = 1;

    while (got > 0 && input->pending < MAGIC_SIZE)
        got = input_fill(input, err);
    if (got < 0)
        return -1;
    if (memcmp(input->chunk, "\x1f\x8b", MAGIC_SIZE) == 0)
        return unpack_tarball(extraction, source, err);
    if (memcmp(input->chunk, "PK", MAGIC_SIZE) == 0)
        return unpack_entries(extraction, source, true, err);
    return fail(err, "it is corrupt, or neither a zip nor a .tar.gz");
}

int unpack(int fd, const char *folder, const struct unpack_limits *limits,
           struct unpack_totals *totals, struct error *err)
{
    AUTO_CLOSE int root = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct extraction extraction = {.root = root, .limits = *limits, .signals = signals_count()};
    AUTO_FREE struct input *input = xcalloc(1, sizeof(*input));

    if (root < 0)
        return fail_errno(err, "cannot write in '%s'", folder);
    input->fd = fd;

    /* libarchive drops a zip's UTF-8 names unless this thread's locale can hold them. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(utf8);
    int outcome = unpack_input(&extraction, input, err);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    *totals = extraction.totals;
    return outcome;
}
