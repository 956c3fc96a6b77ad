#include "archive/pack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <search.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "archive/tree.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"

enum {
    CHUNK_SIZE = 128 * 1024
};

struct pack {
    struct archive *archive;
    int fd;
    int write_errno;
    void *stored; /* a tsearch() tree of the names so far */
    char chunk[CHUNK_SIZE];
};

/* One call of pack_tree() or pack_matching(). */
struct walk {
    struct pack *pack;
    struct strv pattern; /* its names */
    struct tree_mark except;
    bool skip_git;
    int depth;
    long files;
    struct error *err;
};

static la_ssize_t write_out(struct archive *archive, void *context, const void *bytes, size_t size)
{
    struct pack *pack = context;

    (void)archive;
    if (!pack->write_errno && fd_write(pack->fd, bytes, size) < 0)
        pack->write_errno = errno;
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

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* Returns 1, or 0 if the archive has that name already. */
static int put_header(struct pack *pack, const char *name, const struct stat *status,
                      const char *link, struct error *err)
{
    if (tfind(name, &pack->stored, compare_names))
        return 0;
    must(tsearch(xstrdup(name), &pack->stored, compare_names));

    struct archive_entry *entry = must(archive_entry_new());
    archive_entry_copy_pathname(entry, name);
    archive_entry_set_mode(entry, status->st_mode & (S_IFMT | ACCESSPERMS));
    archive_entry_set_mtime(entry, status->st_mtime < 0 ? 0 : status->st_mtime, 0);
    archive_entry_set_size(entry, S_ISREG(status->st_mode) ? status->st_size : 0);
    if (link)
        archive_entry_copy_symlink(entry, link);
    int written = archive_write_header(pack->archive, entry);
    archive_entry_free(entry);
    return check(pack, written, err) < 0 ? -1 : 1;
}

int pack_text(struct pack *pack, const char *name, const char *text, struct error *err)
{
    size_t length = strlen(text);
    struct stat status = {.st_mode = S_IFREG | 0644, .st_size = (off_t)length};

    status.st_mtime = time(NULL);
    int fresh = put_header(pack, name, &status, NULL, err);
    return fresh <= 0 ? fresh : check(pack, archive_write_data(pack->archive, text, length), err);
}

static int put_file(struct walk *walk, int parent, const char *leaf, const char *name)
{
    struct pack *pack = walk->pack;
    struct stat status;
    AUTO_CLOSE int fd = tree_open_file(parent, leaf, &status);

    if (fd < 0)
        return 0;
    walk->files++;
    int fresh = put_header(pack, name, &status, NULL, walk->err);
    if (fresh <= 0)
        return fresh;
    for (off_t left = status.st_size; left > 0;) {
        size_t wanted = left < CHUNK_SIZE ? (size_t)left : CHUNK_SIZE;
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, pack->chunk, wanted));

        if (got <= 0)
            break; /* libarchive fills the rest with zeros */
        if (check(pack, archive_write_data(pack->archive, pack->chunk, (size_t)got), walk->err) < 0)
            return -1;
        left -= got;
    }
    return 0;
}

static int put_link(struct walk *walk, int parent, const char *leaf, const char *name,
                    const struct stat *status)
{
    AUTO_FREE char *link = tree_link_text(parent, leaf);

    if (!link)
        return 0;
    walk->files++;
    return put_header(walk->pack, name, status, link, walk->err);
}

/* Returns the open folder and its names, or -1 for one that is left out. */
static int enter(struct walk *walk, int parent, const char *leaf, struct strv *names)
{
    int fd = walk->depth < TREE_DEPTH_MAX ? tree_open_folder(parent, leaf) : -1;
    struct stat status;

    if (fd >= 0 && (fstat(fd, &status) < 0 || tree_is_marked(&walk->except, &status))) {
        close(fd);
        return -1;
    }
    if (fd >= 0)
        tree_names(fd, names); /* what could be listed is still worth having */
    return fd;
}

static char *name_below(const char *name, const char *leaf)
{
    return *name ? path_join(name, leaf) : xstrdup(leaf);
}

static bool is_left_out(const struct walk *walk, const char *leaf)
{
    return walk->skip_git && text_same(leaf, ".git");
}

static int put_whole(struct walk *walk, int parent, const char *leaf, const char *name)
{
    struct stat status;

    if (fstatat(parent, leaf, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return 0;
    if (S_ISREG(status.st_mode))
        return put_file(walk, parent, leaf, name);
    if (S_ISLNK(status.st_mode))
        return put_link(walk, parent, leaf, name, &status);

    AUTO(strv) struct strv names = {0};
    AUTO_CLOSE int folder = enter(walk, parent, leaf, &names);
    int outcome = folder >= 0 && *name ? put_header(walk->pack, name, &status, NULL, walk->err) : 0;

    walk->depth++;
    for (size_t i = 0; i < names.count && outcome >= 0; i++) {
        AUTO_FREE char *inner = name_below(name, names.items[i]);

        if (!is_left_out(walk, names.items[i]))
            outcome = put_whole(walk, folder, names.items[i], inner);
    }
    walk->depth--;
    return outcome;
}

long pack_tree(struct pack *pack, const char *name, const char *root, const char *relative,
               struct error *err)
{
    struct walk walk = {.pack = pack, .err = err};
    AUTO(strv) struct strv parts = {0};
    AUTO_CLOSE int parent = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    strv_split(&parts, relative, "/");
    for (size_t i = 0; i + 1 < parts.count && parent >= 0; i++) {
        AUTO_CLOSE int outer = parent;

        parent = tree_open_folder(outer, parts.items[i]);
    }
    if (parent < 0 || strv_has(&parts, ".."))
        return 0;
    const char *leaf = parts.count ? parts.items[parts.count - 1] : ".";
    return put_whole(&walk, parent, leaf, name) < 0 ? -1 : walk.files;
}

/* `reached[i]` says that the path so far matches the pattern's first i names. Keeping every such
 * position at once visits each file once, however many ** there are. */
static void reach(const struct strv *pattern, bool *reached, size_t position)
{
    reached[position] = true;
    while (position < pattern->count && text_same(pattern->items[position], "**"))
        reached[++position] = true;
}

/* The positions after one more name, or NULL if there are none. */
static bool *advance(const struct strv *pattern, const bool *reached, const char *leaf)
{
    AUTO_FREE bool *next = xcalloc(pattern->count + 1, sizeof(*next));
    bool any = false;

    for (size_t i = 0; i < pattern->count; i++) {
        if (reached[i] && fnmatch(pattern->items[i], leaf, FNM_PERIOD) == 0) {
            reach(pattern, next, text_same(pattern->items[i], "**") ? i : i + 1);
            any = true;
        }
    }
    return any ? STEAL(next) : NULL;
}

static int put_matches(struct walk *walk, int parent, const char *leaf, const char *name,
                       const bool *reached)
{
    if (reached[walk->pattern.count])
        return put_whole(walk, parent, leaf, name);

    AUTO(strv) struct strv names = {0};
    AUTO_CLOSE int folder = enter(walk, parent, leaf, &names);
    int outcome = 0;

    walk->depth++;
    for (size_t i = 0; i < names.count && outcome >= 0; i++) {
        AUTO_FREE bool *next = advance(&walk->pattern, reached, names.items[i]);

        if (next && !is_left_out(walk, names.items[i])) {
            AUTO_FREE char *inner = name_below(name, names.items[i]);

            outcome = put_matches(walk, folder, names.items[i], inner, next);
        }
    }
    walk->depth--;
    return outcome;
}

long pack_matching(struct pack *pack, const char *name, const char *root, const char *pattern,
                   const char *except, struct error *err)
{
    struct walk walk = {.pack = pack, .except = tree_mark(except), .skip_git = true, .err = err};
    const char *relative = *pattern == '/' ? path_below(pattern, root) : pattern;
    AUTO_CLOSE int top = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO(strv) struct strv parts = {0};

    if (top < 0 || !relative || !*pattern)
        return 0;
    strv_split(&parts, relative, "/");
    for (size_t i = 0; i < parts.count; i++)
        if (!text_same(parts.items[i], "."))
            strv_push(&walk.pattern, parts.items[i]);

    AUTO_FREE bool *reached = xcalloc(walk.pattern.count + 1, sizeof(*reached));
    reach(&walk.pattern, reached, 0);
    int outcome = put_matches(&walk, top, ".", name, reached);
    strv_clear(&walk.pattern);
    return outcome < 0 ? -1 : walk.files;
}

int pack_finish(struct pack *pack, struct error *err)
{
    return check(pack, archive_write_close(pack->archive), err);
}

void pack_destroy(struct pack *pack)
{
    if (!pack)
        return;
    /* An unfinished archive must not get an end that makes it look whole. */
    pack->write_errno = ECANCELED;
    archive_write_free(pack->archive);
    tdestroy(pack->stored, free);
    free(pack);
}
