#include "archive/file_list.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "archive/tree.h"
#include "base/digest.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/signals.h"
#include "base/text.h"

bool list_entry_is_file(const struct list_entry *entry)
{
    return entry->kind == ENTRY_FILE || entry->kind == ENTRY_PROGRAM;
}

enum entry_kind file_list_kind(const struct stat *status)
{
    return status->st_mode & S_IXUSR ? ENTRY_PROGRAM : ENTRY_FILE;
}

char *file_list_digest(const char *source, long *size)
{
    AUTO_CLOSE int fd = file_open_untrusted(source);
    AUTO(digest) struct digest digest = {0};
    char chunk[65536];
    ssize_t got = -1;

    while (fd >= 0 && (got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)))) > 0) {
        digest_add(&digest, chunk, (size_t)got);
        *size += got;
    }
    return got < 0 ? NULL : digest_finish(&digest);
}

static size_t list_of(const char *path)
{
    size_t hash = 0;

    while (*path)
        hash = (hash * 31 + (unsigned char)*path++) % 1000003;
    return hash % FILE_LISTS;
}

/* An entry is its kind and size, its content and its path, each with a NUL after it. */
static int put_entry(struct buf lists[FILE_LISTS], const struct list_entry *entry,
                     struct error *err)
{
    struct buf *list = &lists[list_of(entry->path)];
    AUTO_FREE char *head = xasprintf("%c%ld", entry->kind, entry->size);
    const char *fields[] = {head, text_or(entry->content, ""), entry->path};

    for (size_t i = 0; i < COUNT_OF(fields); i++)
        buf_add(list, fields[i], strlen(fields[i]) + 1);
    if (list->length > FILE_LIST_BYTES_MAX)
        return fail_as(err, ERROR_TOO_LARGE, "there are too many files to list");
    return 0;
}

/* Without `digest`, a file is not read. */
static int add_found(struct buf lists[FILE_LISTS], const char *source, const char *path,
                     const struct stat *status, char **digest, struct error *err)
{
    struct list_entry entry = {ENTRY_FOLDER, path};
    AUTO_FREE char *link = NULL;

    if (S_ISLNK(status->st_mode)) {
        entry.kind = ENTRY_LINK;
        link = file_link_text(source);
        entry.content = link;
    } else if (S_ISREG(status->st_mode) && digest) {
        entry.kind = file_list_kind(status);
        entry.content = *digest = file_list_digest(source, &entry.size);
    } else if (S_ISREG(status->st_mode)) {
        entry = (struct list_entry){file_list_kind(status), path, "", status->st_size};
    } else if (!S_ISDIR(status->st_mode)) {
        return 0;
    }
    if (entry.kind != ENTRY_FOLDER && !entry.content)
        return fail_errno(err, "cannot read '%s'", source);
    return put_entry(lists, &entry, err);
}

static int fail_unless_missing(const char *source, struct error *err)
{
    return errno == ENOENT || errno == ENOTDIR ? 0 : fail_errno(err, "cannot read '%s'", source);
}

int file_list_add(struct buf lists[FILE_LISTS], const char *source, const char *path, char **digest,
                  struct error *err)
{
    struct stat status;

    if (lstat(source, &status) < 0)
        return fail_unless_missing(source, err);
    return add_found(lists, source, path, &status, digest, err);
}

static bool stays_inside(const char *path)
{
    AUTO_FREE char *framed = xasprintf("/%s/", path);

    return !strstr(framed, "//") && !strstr(framed, "/./") && !strstr(framed, "/../");
}

int file_list_next(const struct buf *list, size_t *at, struct list_entry *entry, struct error *err)
{
    const char *fields[3];

    if (*at >= list->length)
        return 0;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (*at >= list->length)
            return fail(err, "a list of files is cut short");
        fields[i] = list->data + *at;
        *at += strlen(fields[i]) + 1;
    }
    if (!*fields[0] || !strchr("fxld", *fields[0]) || text_count(fields[0] + 1) == UNKNOWN)
        return fail(err, "a list of files is damaged");
    *entry = (struct list_entry){(enum entry_kind) * fields[0], fields[2], fields[1],
                                 text_count(fields[0] + 1)};
    if (!stays_inside(entry->path))
        return fail(err, "the path '%s' leads outside its folder", entry->path);
    return 1;
}

static int by_path(const void *left, const void *right)
{
    return strcmp(((const struct list_entry *)left)->path,
                  ((const struct list_entry *)right)->path);
}

int file_index_sort(struct file_index *index, struct error *err)
{
    for (size_t i = 0; i < FILE_LISTS; i++) {
        struct list_entry entry;
        size_t at = 0;
        int found;

        while ((found = file_list_next(&index->lists[i], &at, &entry, err)) > 0)
            *VEC_PUSH(index) = entry;
        if (found < 0)
            return -1;
    }
    if (index->count)
        qsort(index->items, index->count, sizeof(*index->items), by_path);
    return 0;
}

struct listing {
    struct file_index *index;
    const char *top;
    struct tree_mark except;
    int signals;
};

static int list_folder(const struct listing *listing, const char *folder, struct error *err);

static int list_name(const struct listing *listing, int fd, const char *folder, const char *name,
                     struct error *err)
{
    AUTO_FREE char *source = path_join(folder, name);
    const char *path = path_below(source, listing->top);
    struct stat status;

    if (fstatat(fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return fail_unless_missing(source, err);
    if (text_same(name, ".git") || tree_is_marked(&listing->except, &status))
        return 0;
    if (add_found(listing->index->lists, source, path, &status, NULL, err) < 0)
        return -1;
    return S_ISDIR(status.st_mode) ? list_folder(listing, source, err) : 0;
}

static int list_folder(const struct listing *listing, const char *folder, struct error *err)
{
    AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO(strv) struct strv names = {0};

    if (signals_count() != listing->signals)
        return fail_as(err, ERROR_STOPPED, "stopped");
    if (fd < 0 || tree_names(fd, &names) < 0)
        return fail_errno(err, "cannot read '%s'", folder);
    VEC_EACH (name, &names)
        if (list_name(listing, fd, folder, *name, err) < 0)
            return -1;
    return 0;
}

int file_index_of_folder(struct file_index *index, const char *folder, const char *except,
                         struct error *err)
{
    struct listing listing = {index, folder, tree_mark(except), signals_count()};

    return list_folder(&listing, folder, err) < 0 ? -1 : file_index_sort(index, err);
}

const struct list_entry *file_index_find(const struct file_index *index, const char *path)
{
    struct list_entry key = {.path = path};

    return index->count ? bsearch(&key, index->items, index->count, sizeof(key), by_path) : NULL;
}

int file_index_save(const struct file_index *index, const char *path, struct error *err)
{
    AUTO(draft) struct draft draft = {0};

    if (draft_open(&draft, path, 0600, err) < 0)
        return -1;
    for (size_t i = 0; i < FILE_LISTS; i++)
        if (fd_write(draft.fd, buf_text(&index->lists[i]), index->lists[i].length) < 0)
            return fail_errno(err, "cannot write '%s'", path);
    return draft_replace(&draft, err);
}

void file_index_clear(struct file_index *index)
{
    for (size_t i = 0; i < FILE_LISTS; i++)
        buf_clear(&index->lists[i]);
    free(index->items);
}
