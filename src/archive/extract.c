#include "archive/extract.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "archive/tree.h"
#include "base/file.h"
#include "base/signals.h"
#include "base/text.h"

/* Where an entry goes. */
struct place {
    const char *path;
    struct strv parts;
    int parent;
    const char *leaf; /* NULL for the folder itself */
};

static void place_clear(struct place *place)
{
    strv_clear(&place->parts);
    close_indirect(&place->parent);
}

int extract_check(const struct extraction *extraction, long bytes, struct error *err)
{
    if (signals_count() != extraction->signals)
        return fail_as(err, ERROR_STOPPED, "interrupted");
    if (bytes > extraction->limits.bytes - extraction->totals.bytes)
        return fail_as(err, ERROR_TOO_LARGE, "it unpacks to more than the limit of %ld bytes",
                       extraction->limits.bytes);
    if (extraction->entries > extraction->limits.entries)
        return fail_as(err, ERROR_TOO_LARGE, "it has more than the limit of %ld files",
                       extraction->limits.entries);
    return 0;
}

static int fail_to_write(const struct place *place, struct error *err)
{
    if (errno == EEXIST)
        return fail(err, "the archive has '%.200s' twice", place->path);
    if (errno == ENOTDIR || errno == ELOOP)
        return fail(err, "the archive puts '%.200s' below a link or a file", place->path);
    return fail_errno(err, "cannot write '%.200s'", place->path);
}

/* Opens the folder that holds `path`, and makes those on the way. */
static int place_find(struct extraction *extraction, const char *path, struct place *place,
                      struct error *err)
{
    AUTO(strv) struct strv parts = {0};

    if (!path || strlen(path) >= (size_t)UNPACK_DEPTH_MAX * NAME_MAX)
        return fail(err, "the archive has a name that is unreadable or too long");
    strv_split(&parts, path, "/");
    if (*path == '/' || strv_has(&parts, ".."))
        return fail(err, "the archive has '%.200s', which leads out of the folder", path);
    for (size_t i = 0; i < parts.count; i++)
        if (!text_same(parts.items[i], "."))
            strv_push(&place->parts, parts.items[i]);
    if (place->parts.count > UNPACK_DEPTH_MAX)
        return fail(err, "the archive nests folders deeper than the limit of %d", UNPACK_DEPTH_MAX);

    place->path = path;
    place->leaf = place->parts.count ? place->parts.items[place->parts.count - 1] : NULL;
    place->parent = tree_open_folder(extraction->root, ".");
    for (size_t i = 0; i + 1 < place->parts.count && place->parent >= 0; i++) {
        AUTO_CLOSE int outer = place->parent;
        const char *name = place->parts.items[i];

        place->parent = tree_open_folder(outer, name);
        if (place->parent < 0 && errno == ENOENT && mkdirat(outer, name, 0777) == 0) {
            extraction->entries++;
            place->parent = tree_open_folder(outer, name);
        }
    }
    return place->parent < 0 ? fail_to_write(place, err) : 0;
}

/* Copies the content to `fd`, or only reads it for -1. */
static int take_content(struct extraction *extraction, const struct place *place,
                        struct byte_source content, int fd, struct error *err)
{
    const void *bytes;
    ssize_t got;

    while ((got = content.next(content.context, &bytes, err)) > 0) {
        if (extract_check(extraction, got, err) < 0)
            return -1;
        extraction->totals.bytes += got;
        if (fd >= 0 && fd_write(fd, bytes, (size_t)got) < 0)
            return fail_to_write(place, err);
    }
    return (int)got;
}

static int make_file(struct extraction *extraction, const struct place *place,
                     struct archive_entry *entry, struct byte_source content, struct error *err)
{
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT},
                                     {.tv_sec = archive_entry_mtime(entry)}};
    mode_t mode = (archive_entry_perm(entry) & ACCESSPERMS) | S_IRUSR | S_IWUSR;
    int fd = openat(place->parent, place->leaf, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

    if (fd < 0)
        return fail_to_write(place, err);
    if (take_content(extraction, place, content, fd, err) < 0) {
        close_indirect(&fd);
        unlinkat(place->parent, place->leaf, 0);
        return -1;
    }
    if (archive_entry_mtime_is_set(entry))
        futimens(fd, times);
    extraction->totals.files++;
    return close(fd) < 0 ? fail_to_write(place, err) : 0;
}

static int make_folder(const struct place *place, struct error *err)
{
    if (mkdirat(place->parent, place->leaf, 0777) == 0)
        return 0;
    if (errno != EEXIST)
        return fail_to_write(place, err);

    AUTO_CLOSE int existing = tree_open_folder(place->parent, place->leaf);
    errno = EEXIST;
    return existing < 0 ? fail_to_write(place, err) : 0;
}

/* A ".." after a name could undo another link, so it may only come first. */
static bool link_stays_inside(const char *text, size_t depth)
{
    AUTO(strv) struct strv parts = {0};

    if (!text || !*text || *text == '/')
        return false;
    strv_split(&parts, text, "/");
    for (size_t i = 0; i < parts.count; i++) {
        if (!text_same(parts.items[i], ".."))
            depth = 0;
        else if (depth-- == 0)
            return false;
    }
    return true;
}

static int make_link(struct extraction *extraction, const struct place *place, const char *text,
                     struct error *err)
{
    if (!link_stays_inside(text, place->parts.count - 1)) {
        extraction->totals.left_out++;
        return 0;
    }
    extraction->totals.files++;
    return symlinkat(text, place->parent, place->leaf) < 0 ? fail_to_write(place, err) : 0;
}

static int make_hard_link(struct extraction *extraction, const struct place *place,
                          const char *original, struct error *err)
{
    AUTO(place) struct place from = {.parent = -1};
    struct stat status;

    if (place_find(extraction, original, &from, err) < 0)
        return -1;
    /* A symbolic link would mean something else in another folder. */
    if (!from.leaf || fstatat(from.parent, from.leaf, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        !S_ISREG(status.st_mode)) {
        extraction->totals.left_out++;
        return 0;
    }
    extraction->totals.files++;
    if (linkat(from.parent, from.leaf, place->parent, place->leaf, 0) < 0)
        return fail_to_write(place, err);
    return 0;
}

int extract_entry(struct extraction *extraction, struct archive_entry *entry,
                  struct byte_source content, struct error *err)
{
    AUTO(place) struct place place = {.parent = -1};
    mode_t type = archive_entry_filetype(entry);
    int made = 0;

    extraction->entries++;
    snprintf(extraction->totals.last, sizeof(extraction->totals.last), "%s",
             text_or(archive_entry_pathname(entry), ""));
    if (place_find(extraction, archive_entry_pathname(entry), &place, err) < 0 ||
        extract_check(extraction, archive_entry_size(entry), err) < 0)
        return -1;
    if (!place.leaf)
        made = type == AE_IFDIR ? 0 : fail(err, "the archive has a file without a name");
    else if (archive_entry_hardlink(entry))
        made = make_hard_link(extraction, &place, archive_entry_hardlink(entry), err);
    else if (type == AE_IFREG)
        return make_file(extraction, &place, entry, content, err);
    else if (type == AE_IFDIR)
        made = make_folder(&place, err);
    else if (type == AE_IFLNK)
        made = make_link(extraction, &place, archive_entry_symlink(entry), err);
    else
        extraction->totals.left_out++;
    return made < 0 ? -1 : take_content(extraction, &place, content, -1, err);
}
