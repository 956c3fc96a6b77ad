#include "archive/pack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "archive/lookup.h"
#include "base/digest.h"
#include "base/file.h"
#include "base/masked_file.h"
#include "base/text.h"

enum {
    CHUNK_SIZE = 128 * 1024,
    /* A file of one block of the tar is not worth a link, which `tar -xO` would not follow. */
    BLOCK_SIZE = 512,
    /* File systems limit the links to one file, some to 1023. */
    LINKS_MAX = 1000,
    LEFT_OUT_NAMES_MAX = 1000,
    BINARY_SIGN_WITHIN = 8000 /* as git has it */
};

/* A later pattern may go through it, and then its name is that of a folder or a file. */
struct late_link {
    char *name;
    char *text;
    struct stat status;
};

struct pack {
    struct archive *archive;
    int fd;
    int write_errno;
    struct lookup_table names;     /* so far, as keys */
    struct lookup_table kinds;     /* the same for the "SIZE MODE" of each match */
    struct lookup_table originals; /* from "SIZE MODE DIGEST" to the name that has the content */
    struct lookup_table links;     /* from that name to the number of links to it */
    VEC(struct late_link) late_links;
    struct pack_totals totals;
    const struct secrets *secrets;
    long room; /* bytes of content */
    char chunk[CHUNK_SIZE];
};

static la_ssize_t write_out(struct archive *archive, void *context, const void *bytes, size_t size)
{
    struct pack *pack = context;

    (void)archive;
    if (!pack->write_errno && fd_write(pack->fd, bytes, size) < 0)
        pack->write_errno = errno;
    if (!pack->write_errno)
        pack->totals.packed_bytes += (long)size;
    /* libarchive leaks when it is told of a failure, so check() reports it instead. */
    return (la_ssize_t)size;
}

static int check(struct pack *pack, la_ssize_t status, struct error *err)
{
    if (pack->write_errno) {
        errno = pack->write_errno;
        return fail_errno(err, "cannot write the archive");
    }
    if (status < 0)
        return fail(err, "cannot write the archive: %s",
                    text_or(archive_error_string(pack->archive), "libarchive failed"));
    return 0;
}

struct pack *pack_open(int fd, struct error *err)
{
    struct pack *pack = xcalloc(1, sizeof(*pack));
    struct archive *archive = must(archive_write_new());

    pack->archive = archive;
    pack->fd = fd;
    pack->room = LONG_MAX;
    /* GNU's format takes names as bytes; pax would convert them by the locale. */
    if (check(pack, archive_write_set_format_gnutar(archive), err) < 0 ||
        check(pack, archive_write_add_filter_gzip(archive), err) < 0 ||
        check(pack, archive_write_set_options(archive, "gzip:compression-level=1"), err) < 0 ||
        check(pack, archive_write_set_bytes_per_block(archive, 0), err) < 0 ||
        check(pack, archive_write_open(archive, pack, NULL, write_out, NULL), err) < 0) {
        pack_destroy(pack);
        return NULL;
    }
    return pack;
}

void pack_mask(struct pack *pack, const struct secrets *secrets)
{
    pack->secrets = secrets;
}

char *pack_masked(const struct pack *pack, const char *text)
{
    return secrets_hide(pack->secrets, text);
}

void pack_limit(struct pack *pack, long room)
{
    pack->room = room;
}

const struct pack_totals *pack_totals(const struct pack *pack)
{
    return &pack->totals;
}

/* `link` is a symbolic link's text, or for a regular file the name that has its content. */
static int put_header(struct pack *pack, const char *name, const struct stat *status,
                      const char *link, struct error *err)
{
    struct archive_entry *entry = must(archive_entry_new());
    off_t size = S_ISREG(status->st_mode) && !link ? status->st_size : 0;

    lookup_set(&pack->names, name, "");
    pack->room -= size;
    archive_entry_copy_pathname(entry, name);
    archive_entry_set_mode(entry, status->st_mode & (S_IFMT | ACCESSPERMS));
    archive_entry_set_mtime(entry, status->st_mtime < 0 ? 0 : status->st_mtime, 0);
    archive_entry_set_size(entry, size);
    if (S_ISLNK(status->st_mode))
        archive_entry_copy_symlink(entry, link);
    else if (link)
        archive_entry_copy_hardlink(entry, link);
    int written = archive_write_header(pack->archive, entry);
    archive_entry_free(entry);
    return check(pack, written, err);
}

int pack_text(struct pack *pack, const char *name, const char *text, struct error *err)
{
    size_t length = strlen(text);
    struct stat status = {.st_mode = S_IFREG | 0644, .st_size = (off_t)length};

    status.st_mtime = time(NULL);
    if (put_header(pack, name, &status, NULL, err) < 0)
        return -1;
    return check(pack, archive_write_data(pack->archive, text, length), err);
}

static bool has_room(const struct pack *pack, off_t size)
{
    return size < pack->room;
}

/* Whether a file is new and fits. One that does not fit is noted. */
static bool admit(struct pack *pack, const char *name, off_t size)
{
    if (lookup_get(&pack->names, name))
        return false;
    if (has_room(pack, size))
        return true;
    lookup_set(&pack->names, name, "");
    if (pack->totals.left_out++ < LEFT_OUT_NAMES_MAX)
        strv_push(&pack->totals.left_out_names, name);
    return false;
}

static ssize_t read_chunk(struct pack *pack, struct masked_file *file, off_t left)
{
    ssize_t got = left > 0 ? masked_read(file, pack->chunk, CHUNK_SIZE) : 0;

    return MIN(got, left);
}

/* How to read the file. A tar has the size first, so for masked text it is found out beforehand. */
static struct masked_file open_content(struct pack *pack, int fd, off_t *size)
{
    struct masked_file file = {pack->secrets, fd};
    off_t masked = 0;

    if (!secrets_any(pack->secrets))
        return file;
    ssize_t got = pread(fd, pack->chunk, BINARY_SIGN_WITHIN, 0);
    file.keeps_size = got > 0 && memchr(pack->chunk, '\0', (size_t)got);
    if (file.keeps_size || !has_room(pack, *size))
        return file;
    for (struct masked_file pass = file; (got = read_chunk(pack, &pass, *size - masked)) > 0;)
        masked += got;
    *size = masked;
    return file;
}

/* Reads a file into the digest unless that is NULL, and into the archive if `store`. */
static int read_content(struct pack *pack, struct masked_file file, off_t size,
                        struct digest *digest, bool store, struct error *err)
{
    /* Of one that has shrunk, libarchive fills the rest with zeros. */
    for (ssize_t got; (got = read_chunk(pack, &file, size)) > 0; size -= got) {
        if (digest)
            digest_add(digest, pack->chunk, (size_t)got);
        if (store &&
            check(pack, archive_write_data(pack->archive, pack->chunk, (size_t)got), err) < 0)
            return -1;
    }
    return 0;
}

static char *content_key(const char *kind, struct digest *digest)
{
    AUTO_FREE char *digits = digest_finish(digest);

    return xasprintf("%s %s", kind, digits);
}

/* The name of a stored file to which this one can be a link, or NULL. */
static const char *find_original(struct pack *pack, struct masked_file file, off_t size,
                                 const char *kind)
{
    AUTO(digest) struct digest digest = {0};

    if (!lookup_get(&pack->kinds, kind))
        return NULL;
    read_content(pack, file, size, &digest, false, NULL);

    AUTO_FREE char *key = content_key(kind, &digest);
    const char *original = lookup_get(&pack->originals, key);
    if (!original)
        return NULL;
    long links = text_count(text_or(lookup_get(&pack->links, original), "0")) + 1;
    AUTO_FREE char *count = xasprintf("%ld", links);
    lookup_set(&pack->links, original, count);
    return links < LINKS_MAX ? original : NULL;
}

int pack_file(struct pack *pack, const char *name, int fd, struct stat status, bool may_share,
              struct error *err)
{
    AUTO(digest) struct digest digest = {0};
    struct masked_file file = open_content(pack, fd, &status.st_size);
    bool shared = may_share && status.st_size > BLOCK_SIZE;
    AUTO_FREE char *kind = xasprintf("%jd %o", (intmax_t)status.st_size, status.st_mode);
    const char *original = shared ? find_original(pack, file, status.st_size, kind) : NULL;

    if (!admit(pack, name, original ? 0 : status.st_size))
        return 0;
    if (original)
        return put_header(pack, name, &status, original, err);
    if (put_header(pack, name, &status, NULL, err) < 0 ||
        read_content(pack, file, status.st_size, shared ? &digest : NULL, true, err) < 0)
        return -1;
    if (shared) {
        AUTO_FREE char *key = content_key(kind, &digest);

        lookup_set(&pack->kinds, kind, "");
        lookup_set(&pack->originals, key, name);
    }
    return 0;
}

int pack_link(struct pack *pack, const char *name, const char *text, const struct stat *status,
              bool late, struct error *err)
{
    AUTO_FREE char *shown = pack_masked(pack, text);

    if (late && has_room(pack, 0)) {
        *VEC_PUSH(&pack->late_links) = (struct late_link){xstrdup(name), STEAL(shown), *status};
        return 0;
    }
    return admit(pack, name, 0) ? put_header(pack, name, status, shown, err) : 0;
}

int pack_folder(struct pack *pack, const char *name, const struct stat *status, struct error *err)
{
    if (lookup_get(&pack->names, name) || !has_room(pack, 0))
        return 0;
    return put_header(pack, name, status, NULL, err);
}

void pack_reserve(struct pack *pack, const char *name)
{
    lookup_set(&pack->names, name, "");
}

int pack_finish(struct pack *pack, struct error *err)
{
    VEC_EACH (link, &pack->late_links)
        if (!lookup_get(&pack->names, link->name) &&
            put_header(pack, link->name, &link->status, link->text, err) < 0)
            return -1;
    return check(pack, archive_write_close(pack->archive), err);
}

void pack_destroy(struct pack *pack)
{
    if (!pack)
        return;
    /* An unfinished archive must not get an end that makes it look whole. */
    pack->write_errno = ECANCELED;
    archive_write_free(pack->archive);
    lookup_table_clear(&pack->names);
    lookup_table_clear(&pack->kinds);
    lookup_table_clear(&pack->originals);
    lookup_table_clear(&pack->links);
    VEC_EACH (link, &pack->late_links) {
        free(link->name);
        free(link->text);
    }
    free(pack->late_links.items);
    strv_clear(&pack->totals.left_out_names);
    free(pack);
}
