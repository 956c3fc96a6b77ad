#include "archive/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"

int tree_open_folder(int parent, const char *name)
{
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

int tree_open_below(const char *root, const char *relative)
{
    AUTO(strv) struct strv parts = {0};

    strv_split(&parts, relative, "/");
    if (strv_has(&parts, "..")) {
        errno = EINVAL;
        return -1;
    }
    int folder = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (size_t i = 0; i < parts.count && folder >= 0; i++) {
        AUTO_CLOSE int outer = folder;

        folder = tree_open_folder(outer, parts.items[i]);
    }
    return folder;
}

char *tree_real_path(int folder, const char *name)
{
    AUTO_FREE char *path = xasprintf("/proc/self/fd/%d/%s", folder, name);

    return realpath(path, NULL);
}

int tree_names(int folder, struct strv *names)
{
    int fd = tree_open_folder(folder, ".");

    if (fd < 0)
        return -1;
    DIR *listing = must(fdopendir(fd));
    const struct dirent *entry;

    for (errno = 0; (entry = readdir(listing)); errno = 0)
        if (!text_same(entry->d_name, ".") && !text_same(entry->d_name, ".."))
            strv_push(names, entry->d_name);
    int cause = errno;
    closedir(listing);
    strv_sort(names);
    errno = cause;
    return cause ? -1 : 0;
}

static void measure(int folder, int depth, struct tree_size *size)
{
    AUTO(strv) struct strv names = {0};
    struct stat status;

    tree_names(folder, &names);
    VEC_EACH (name, &names) {
        if (fstatat(folder, *name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        if (S_ISREG(status.st_mode)) {
            size->files++;
            size->bytes += status.st_size;
        } else if (S_ISDIR(status.st_mode) && depth < TREE_DEPTH_MAX) {
            AUTO_CLOSE int inner = tree_open_folder(folder, *name);

            measure(inner, depth + 1, size);
        }
    }
}

void tree_measure(int folder, struct tree_size *size)
{
    measure(folder, 0, size);
}

struct tree_mark tree_mark(const char *path)
{
    struct stat status;

    if (!path || stat(path, &status) < 0)
        return (struct tree_mark){0};
    return (struct tree_mark){true, status.st_dev, status.st_ino};
}

bool tree_is_marked(const struct tree_mark *mark, const struct stat *status)
{
    return mark->set && mark->device == status->st_dev && mark->inode == status->st_ino;
}
