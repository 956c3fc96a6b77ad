#include "archive/file_list.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "archive/tree.h"
#include "base/digest.h"
#include "base/file.h"
#include "base/text.h"

static char *digest_file(const char *source, long *size)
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
int file_list_add(struct buf lists[FILE_LISTS], const char *source, const char *path, char **digest,
                  struct error *err)
{
    struct buf *list = &lists[list_of(path)];
    AUTO_FREE char *link = NULL;
    enum entry_kind kind = ENTRY_FOLDER;
    struct stat status;
    long size = 0;

    if (lstat(source, &status) < 0)
        return errno == ENOENT || errno == ENOTDIR ? 0
                                                   : fail_errno(err, "cannot read '%s'", source);
    if (S_ISREG(status.st_mode)) {
        kind = status.st_mode & S_IXUSR ? ENTRY_PROGRAM : ENTRY_FILE;
        *digest = digest_file(source, &size);
    } else if (S_ISLNK(status.st_mode)) {
        kind = ENTRY_LINK;
        link = file_link_text(source);
    } else if (!S_ISDIR(status.st_mode)) {
        return 0;
    }
    if (kind != ENTRY_FOLDER && !link && !*digest)
        return fail_errno(err, "cannot read '%s'", source);
    AUTO_FREE char *head = xasprintf("%c%ld", kind, size);
    const char *fields[] = {head, text_or(link, text_or(*digest, "")), path};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        buf_add(list, fields[i], strlen(fields[i]) + 1);
    if (list->length > FILE_LIST_BYTES_MAX)
        return fail_as(err, ERROR_TOO_LARGE, "there are too many files to send");
    return 0;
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

/* Opens the folder that holds `path`, making what is missing. */
static int open_parent(const char *root, const char *path)
{
    AUTO(strv) struct strv names = {0};
    int folder = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    strv_split(&names, path, "/");
    for (size_t i = 0; i + 1 < names.count && folder >= 0; i++) {
        AUTO_CLOSE int outer = folder;

        folder = tree_open_folder(outer, names.items[i]);
        if (folder < 0 && errno == ENOENT && mkdirat(outer, names.items[i], 0777) == 0)
            folder = tree_open_folder(outer, names.items[i]);
    }
    return folder;
}

static int place_file(int folder, const char *name, mode_t mode, int content, long time)
{
    struct timespec times[] = {{.tv_sec = time}, {.tv_sec = time}};
    int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

    if (fd < 0)
        return -1;
    if (fd_copy(content, fd) == 0 && futimens(fd, times) == 0)
        return close(fd); /* NFS tells of a full quota only here */
    close_indirect(&fd);
    return -1;
}

int file_list_place(const char *root, const struct list_entry *entry, int content, long time,
                    struct error *err)
{
    AUTO_CLOSE int folder = open_parent(root, entry->path);
    const char *name = basename(entry->path);
    int made = -1;

    if (folder >= 0 && entry->kind == ENTRY_FOLDER)
        made = mkdirat(folder, name, 0777) < 0 && errno != EEXIST ? -1 : 0;
    else if (folder >= 0 && entry->kind == ENTRY_LINK)
        made = symlinkat(entry->content, folder, name);
    else if (folder >= 0)
        made = place_file(folder, name, entry->kind == ENTRY_PROGRAM ? 0777 : 0666, content, time);
    return made < 0 ? fail_errno(err, "cannot write '%s' in '%s'", entry->path, root) : 0;
}
