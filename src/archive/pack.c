#include "archive/pack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "archive/lookup.h"
#include "archive/tree.h"
#include "base/digest.h"
#include "base/dir.h"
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

/* One call of pack_tree() or pack_matching(). */
struct walk {
    struct pack *pack;
    struct strv pattern; /* its names */
    struct tree_mark except;
    const char *except_path; /* these two without links; either may be NULL */
    const char *top;
    VEC(char *) way; /* the folders whose links have led here */
    bool matching;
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
static int read_content(struct walk *walk, struct masked_file file, off_t size,
                        struct digest *digest, bool store)
{
    struct pack *pack = walk->pack;

    /* Of one that has shrunk, libarchive fills the rest with zeros. */
    for (ssize_t got; (got = read_chunk(pack, &file, size)) > 0; size -= got) {
        if (digest)
            digest_add(digest, pack->chunk, (size_t)got);
        if (store &&
            check(pack, archive_write_data(pack->archive, pack->chunk, (size_t)got), walk->err) < 0)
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
static const char *find_original(struct walk *walk, struct masked_file file, off_t size,
                                 const char *kind)
{
    struct pack *pack = walk->pack;
    AUTO(digest) struct digest digest = {0};

    if (!lookup_get(&pack->kinds, kind))
        return NULL;
    read_content(walk, file, size, &digest, false);

    AUTO_FREE char *key = content_key(kind, &digest);
    const char *original = lookup_get(&pack->originals, key);
    if (!original)
        return NULL;
    long links = text_count(text_or(lookup_get(&pack->links, original), "0")) + 1;
    AUTO_FREE char *count = xasprintf("%ld", links);
    lookup_set(&pack->links, original, count);
    return links < LINKS_MAX ? original : NULL;
}

static int put_file(struct walk *walk, int parent, const char *leaf, const char *name)
{
    struct pack *pack = walk->pack;
    AUTO(digest) struct digest digest = {0};
    struct stat status;
    AUTO_CLOSE int fd = tree_open_file(parent, leaf, &status);

    if (fd < 0)
        return 0;
    walk->files++;
    struct masked_file file = open_content(pack, fd, &status.st_size);
    bool shared = walk->matching && status.st_size > BLOCK_SIZE;
    AUTO_FREE char *kind = xasprintf("%jd %o", (intmax_t)status.st_size, status.st_mode);
    const char *original = shared ? find_original(walk, file, status.st_size, kind) : NULL;

    if (!admit(pack, name, original ? 0 : status.st_size))
        return 0;
    if (original)
        return put_header(pack, name, &status, original, walk->err);
    if (put_header(pack, name, &status, NULL, walk->err) < 0 ||
        read_content(walk, file, status.st_size, shared ? &digest : NULL, true) < 0)
        return -1;
    if (shared) {
        AUTO_FREE char *key = content_key(kind, &digest);

        lookup_set(&pack->kinds, kind, "");
        lookup_set(&pack->originals, key, name);
    }
    return 0;
}

static int put_link(struct walk *walk, int parent, const char *leaf, const char *name,
                    const struct stat *status)
{
    AUTO_FREE char *link = tree_link_text(parent, leaf);

    if (!link)
        return 0;
    secrets_hide_in(walk->pack->secrets, &link);
    walk->files++;
    if (walk->matching && has_room(walk->pack, 0)) {
        *VEC_PUSH(&walk->pack->late_links) =
            (struct late_link){xstrdup(name), STEAL(link), *status};
        return 0;
    }
    return admit(walk->pack, name, 0) ? put_header(walk->pack, name, status, link, walk->err) : 0;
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

static char *name_below(const struct walk *walk, const char *name, const char *leaf)
{
    char *shown = secrets_hide(walk->pack->secrets, leaf);

    if (*name)
        replace(&shown, path_join(name, shown));
    return shown;
}

static bool is_left_out(const struct walk *walk, const char *leaf)
{
    return walk->matching && text_same(leaf, ".git");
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
    int outcome = 0;

    if (folder >= 0 && *name && !lookup_get(&walk->pack->names, name) && has_room(walk->pack, 0))
        outcome = put_header(walk->pack, name, &status, NULL, walk->err);
    walk->depth++;
    for (size_t i = 0; i < names.count && outcome >= 0; i++) {
        AUTO_FREE char *inner = name_below(walk, name, names.items[i]);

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
    AUTO_FREE char *above = path_folder(relative);
    AUTO_CLOSE int parent = tree_open_below(root, above);
    const char *leaf = text_or(basename(relative), ".");

    if (parent < 0 || text_same(leaf, ".."))
        return 0;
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

/* The positions after one more name, or NULL if there are none. No ** goes through a link. */
static bool *advance(const struct strv *pattern, const bool *reached, const char *leaf,
                     bool is_link)
{
    AUTO_FREE bool *next = xcalloc(pattern->count + 1, sizeof(*next));
    bool any = false;

    for (size_t i = 0; i < pattern->count; i++) {
        bool stays = text_same(pattern->items[i], "**");

        if (reached[i] && !(stays && is_link) &&
            fnmatch(pattern->items[i], leaf, FNM_PERIOD) == 0) {
            reach(pattern, next, stays ? i : i + 1);
            any = true;
        }
    }
    return any ? STEAL(next) : NULL;
}

/* A link is followed to what a pattern could name without it, unless that leads back to where the
 * walk has come from. */
static bool may_follow(const struct walk *walk, const char *target)
{
    const char *inside = path_below(target, walk->top);
    AUTO_FREE char *framed = xasprintf("/%s/", text_or(inside, ""));

    VEC_EACH (folder, &walk->way)
        if (path_below(*folder, target))
            return false;
    return inside && !strstr(framed, "/.git/") &&
           !(walk->except_path && path_below(walk->except_path, walk->top) &&
             path_below(target, walk->except_path));
}

static int put_matches(struct walk *walk, int parent, const char *leaf, const char *name,
                       const bool *reached);

/* The target is opened from the top and through no link, whatever has changed meanwhile. */
static int put_target(struct walk *walk, const char *target, const char *name, const bool *reached)
{
    AUTO_FREE char *above = path_folder(path_below(target, walk->top));
    AUTO_CLOSE int parent = tree_open_below(walk->top, above);
    long before = walk->files;

    if (parent >= 0 && put_matches(walk, parent, basename(target), name, reached) < 0)
        return -1;
    if (walk->files > before)
        lookup_set(&walk->pack->names, name, "");
    return 0;
}

/* `reached` is that of the folder. */
static int put_entry(struct walk *walk, int folder, const char *leaf, const char *folder_name,
                     const bool *reached)
{
    AUTO_FREE bool *next = advance(&walk->pattern, reached, leaf, false);

    if (!next || is_left_out(walk, leaf))
        return 0;
    AUTO_FREE char *name = name_below(walk, folder_name, leaf);
    AUTO_FREE bool *through = advance(&walk->pattern, reached, leaf, true);
    AUTO_FREE char *link = through && walk->top ? tree_link_text(folder, leaf) : NULL;
    AUTO_FREE char *target = link ? tree_real_path(folder, leaf) : NULL;
    char *here = target ? tree_real_path(folder, ".") : NULL;

    if (!here)
        return put_matches(walk, folder, leaf, name, next);
    *VEC_PUSH(&walk->way) = here;
    int outcome = may_follow(walk, target) ? put_target(walk, target, name, through)
                                           : put_matches(walk, folder, leaf, name, next);
    free(walk->way.items[--walk->way.count]);
    return outcome;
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
    for (size_t i = 0; i < names.count && outcome >= 0; i++)
        outcome = put_entry(walk, folder, names.items[i], name, reached);
    walk->depth--;
    return outcome;
}

long pack_matching(struct pack *pack, const char *name, int top, const char *pattern,
                   const char *except, struct error *err)
{
    AUTO_FREE char *except_path = except ? realpath(except, NULL) : NULL;
    AUTO_FREE char *top_path = tree_real_path(top, ".");
    struct walk walk = {.pack = pack,
                        .except = tree_mark(except),
                        .except_path = except_path,
                        .top = top_path,
                        .matching = true,
                        .err = err};
    AUTO(strv) struct strv parts = {0};

    if (top < 0 || !*pattern)
        return 0;
    strv_split(&parts, pattern, "/");
    for (size_t i = 0; i < parts.count; i++)
        if (!text_same(parts.items[i], "."))
            strv_push(&walk.pattern, parts.items[i]);

    AUTO_FREE bool *reached = xcalloc(walk.pattern.count + 1, sizeof(*reached));
    reach(&walk.pattern, reached, 0);
    int outcome = put_matches(&walk, top, ".", name, reached);
    strv_clear(&walk.pattern);
    free(walk.way.items);
    return outcome < 0 ? -1 : walk.files;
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
