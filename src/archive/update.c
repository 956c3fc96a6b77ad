#include "archive/update.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "archive/tree.h"
#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/signals.h"
#include "base/text.h"

enum {
    CHUNK_SIZE = 65536
};

struct walk {
    struct update *update;
    struct buf path; /* from the root; after a failure, of what failed */
    int depth;
    int signals;
};

/* A read that falls short makes them differ, which does no harm. */
static bool have_same_bytes(int a, int b, long size)
{
    char left[CHUNK_SIZE];
    char right[CHUNK_SIZE];

    for (;;) {
        ssize_t got = read(a, left, sizeof(left));

        if (got < 0 || read(b, right, sizeof(right)) != got ||
            memcmp(left, right, (size_t)got) != 0)
            return false;
        size -= got;
        if (got < CHUNK_SIZE)
            return size == 0;
    }
}

static bool is_same_file(const struct update *update, int folder, const char *name,
                         const struct list_entry *entry)
{
    struct stat status;
    /* Opened first, or NFS might tell what it remembers. */
    AUTO_CLOSE int fd = file_open_untrusted_at(folder, name, &status);

    if (fd < 0 || status.st_size != entry->size || file_list_kind(&status) != entry->kind ||
        clock_seconds(status.st_ctim) > update->untouched_since)
        return false;
    AUTO_CLOSE int content = update->open_content(update->context, entry);
    return content >= 0 && have_same_bytes(fd, content, entry->size);
}

static bool is_same(const struct update *update, int folder, const char *name,
                    const struct stat *status, const struct list_entry *entry)
{
    if (update->renews && update->renews(update->context, entry))
        return false;
    if (S_ISREG(status->st_mode))
        return is_same_file(update, folder, name, entry);
    AUTO_FREE char *text = entry->kind == ENTRY_LINK ? file_link_text_at(folder, name) : NULL;
    return text_same(text, entry->content);
}

static bool keeps(const struct walk *walk, const struct stat *status)
{
    struct update *update = walk->update;
    const char *path = buf_text(&walk->path);

    if (!update->keeps || !update->keeps(update->context, path, S_ISDIR(status->st_mode)))
        return false;
    if (S_ISREG(status->st_mode) && clock_seconds(status->st_mtim) > update->newest) {
        update->newest = clock_seconds(status->st_mtim);
        replace(&update->newest_path, xstrdup(path));
    }
    return true;
}

static int visit_content(struct walk *walk, int folder);

static int visit_folder(struct walk *walk, int parent, const char *name, const struct stat *status,
                        const struct list_entry *entry)
{
    if (entry && entry->kind != ENTRY_FOLDER) {
        AUTO_FREE char *path = path_join(walk->update->root, buf_text(&walk->path));

        return dir_remove(path, NULL);
    }
    bool kept = keeps(walk, status);
    mode_t needed = kept && !entry ? S_IRUSR | S_IXUSR : S_IRWXU;
    if ((status->st_mode & needed) != needed &&
        fchmodat(parent, name, (status->st_mode & ALLPERMS) | needed, 0) < 0)
        return -1;
    AUTO_CLOSE int folder = tree_open_folder(parent, name);
    if (folder < 0 || visit_content(walk, folder) < 0)
        return -1;
    if (entry)
        walk->update->present[entry - walk->update->wanted->items] = true;
    else if (!kept && unlinkat(parent, name, AT_REMOVEDIR) < 0)
        return errno == ENOTEMPTY || errno == EEXIST ? 0 : -1;
    return 0;
}

static int visit(struct walk *walk, int folder, const char *name)
{
    struct update *update = walk->update;
    const struct list_entry *entry = file_index_find(update->wanted, buf_text(&walk->path));
    struct stat status;

    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT ? 0 : -1;
    if (S_ISDIR(status.st_mode))
        return visit_folder(walk, folder, name, &status, entry);
    if (entry && is_same(update, folder, name, &status, entry))
        update->present[entry - update->wanted->items] = true;
    else if ((entry || !keeps(walk, &status)) && unlinkat(folder, name, 0) < 0 && errno != ENOENT)
        return -1;
    return 0;
}

static int visit_content(struct walk *walk, int folder)
{
    AUTO(strv) struct strv names = {0};
    size_t length = walk->path.length;

    if (++walk->depth > TREE_DEPTH_MAX) {
        errno = ENAMETOOLONG;
        return -1;
    }
    if (tree_names(folder, &names) < 0)
        return -1;
    VEC_EACH (name, &names) {
        buf_puts(&walk->path, length ? "/" : "");
        buf_puts(&walk->path, *name);
        if (signals_count() != walk->signals || visit(walk, folder, *name) < 0)
            return -1;
        buf_truncate(&walk->path, length);
    }
    walk->depth--;
    return 0;
}

int update_remove(struct update *update, struct error *err)
{
    struct walk walk = {update, .signals = signals_count()};
    AUTO_CLOSE int root = tree_open_folder(AT_FDCWD, update->root);

    update->present = xcalloc(update->wanted->count, sizeof(*update->present));
    int outcome = root < 0 ? -1 : visit_content(&walk, root);
    if (outcome < 0 && signals_count() != walk.signals)
        fail_as(err, ERROR_STOPPED, "stopped");
    else if (outcome < 0)
        fail_errno(err, "cannot update '%s' in '%s'", buf_text(&walk.path), update->root);
    buf_clear(&walk.path);
    return outcome;
}

/* Opens the folder that holds `path`, making what is missing. */
static int open_parent(const char *root, const char *path)
{
    AUTO(strv) struct strv names = {0};
    int folder = tree_open_folder(AT_FDCWD, root);

    strv_split(&names, path, "/");
    for (size_t i = 0; i + 1 < names.count && folder >= 0; i++) {
        AUTO_CLOSE int outer = folder;

        folder = tree_open_folder(outer, names.items[i]);
        if (folder < 0 && errno == ENOENT && mkdirat(outer, names.items[i], 0777) == 0)
            folder = tree_open_folder(outer, names.items[i]);
    }
    return folder;
}

static int keep_permissions(int from, int to)
{
    struct stat status;

    return fstat(from, &status) < 0 ? -1 : fchmod(to, status.st_mode & ACCESSPERMS);
}

static int add_file(const struct update *update, int folder, const struct list_entry *entry,
                    struct timespec time)
{
    AUTO_CLOSE int content = update->open_content(update->context, entry);

    if (content < 0)
        return errno == ENOENT && update->from_folder ? 0 : -1;
    int fd = openat(folder, basename(entry->path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                    entry->kind == ENTRY_PROGRAM ? 0777 : 0666);
    if (fd < 0)
        return -1;
    if (fd_copy(content, fd) == 0 && (!update->from_folder || keep_permissions(content, fd) == 0) &&
        futimens(fd, (struct timespec[]){time, time}) == 0)
        return close(fd); /* NFS tells of a full quota only here */
    close_indirect(&fd);
    return -1;
}

static int add(const struct update *update, const struct list_entry *entry, struct timespec time)
{
    AUTO_CLOSE int folder = open_parent(update->root, entry->path);
    const char *name = basename(entry->path);

    if (folder < 0)
        return -1;
    if (entry->kind == ENTRY_FOLDER)
        return mkdirat(folder, name, 0777) < 0 && errno != EEXIST ? -1 : 0;
    if (entry->kind == ENTRY_LINK)
        return symlinkat(entry->content, folder, name);
    return add_file(update, folder, entry, time);
}

int update_add(struct update *update, struct timespec time, struct error *err)
{
    int signals = signals_count();

    VEC_EACH (entry, update->wanted) {
        if (update->present && update->present[entry - update->wanted->items])
            continue;
        if (signals_count() != signals)
            return fail_as(err, ERROR_STOPPED, "stopped");
        if (add(update, entry, time) < 0)
            return fail_errno(err, "cannot write '%s' in '%s'", entry->path, update->root);
        update->added += entry->kind != ENTRY_FOLDER;
    }
    return 0;
}

void update_clear(struct update *update)
{
    free(update->present);
    free(update->newest_path);
}
