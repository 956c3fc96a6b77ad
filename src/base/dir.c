#include "base/dir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

char *path_join(const char *folder, const char *path)
{
    if (*path == '/')
        return xstrdup(path);
    return xasprintf("%s%s%s", folder, text_ends(folder, "/") ? "" : "/", path);
}

char *path_vprintf(const char *folder, const char *format, va_list args)
{
    AUTO_FREE char *path = xvasprintf(format, args);

    return path_join(folder, path);
}

char *path_absolute(const char *path)
{
    AUTO_FREE char *here = getcwd(NULL, 0);

    return here && text_same(path, ".") ? STEAL(here) : path_join(here ? here : ".", path);
}

char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? xstrndup(path, slash == path ? 1 : (size_t)(slash - path)) : xstrdup(".");
}

const char *path_below(const char *path, const char *folder)
{
    size_t length = strlen(folder) - text_ends(folder, "/");

    if (strncmp(path, folder, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return path + length + strspn(path + length, "/");
}

int dir_make(const char *path, mode_t mode, struct error *err)
{
    struct stat status;
    int made = mkdir(path, mode);

    if (made < 0 && errno == ENOENT) {
        AUTO_FREE char *parent = path_folder(path);

        if (!text_same(parent, path) && dir_make(parent, mode, NULL) == 0)
            made = mkdir(path, mode);
    }
    int cause = errno;
    if (made == 0 || (stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
        return 0;
    errno = cause == EEXIST ? ENOTDIR : cause;
    return fail_errno(err, "cannot make the folder '%s'", path);
}

int dir_list(const char *path, struct strv *names, struct error *err)
{
    DIR *folder = opendir(path);
    const struct dirent *entry;

    if (!folder)
        return errno == ENOENT ? 0 : fail_errno(err, "cannot list '%s'", path);
    while ((entry = readdir(folder)))
        if (entry->d_name[0] != '.')
            strv_push(names, entry->d_name);
    closedir(folder);
    strv_sort(names);
    return 0;
}

void dir_refresh(const char *path)
{
    AUTO(strv) struct strv names = {0};

    dir_list(path, &names, NULL);
}

/* NFS keeps a removed file that is still open under such a name, and deletes it when it is closed.
 */
static bool is_kept_by_nfs(const char *name)
{
    return errno == EBUSY && text_starts(name, ".nfs");
}

/* Returns 0, or 1 if only files that NFS keeps are left, with the folders above them. */
static int remove_at(int parent, const char *name);

static int remove_content(int parent, const char *name)
{
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : must(fdopendir(fd));
    const struct dirent *entry;
    int outcome = 0;

    while (folder && (entry = readdir(folder))) {
        if (text_same(entry->d_name, ".") || text_same(entry->d_name, ".."))
            continue;
        int removed = remove_at(fd, entry->d_name);
        if (removed && outcome >= 0)
            outcome = removed;
    }
    if (folder)
        closedir(folder);
    return outcome;
}

static int remove_folder(int parent, const char *name, mode_t mode)
{
    if ((mode & S_IRWXU) != S_IRWXU && fchmodat(parent, name, S_IRWXU, 0) < 0)
        return unlinkat(parent, name, AT_REMOVEDIR);
    /* The names that NFS gives show only in a second listing. */
    for (int pass = 1;; pass++) {
        int left = remove_content(parent, name);

        if (unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno == ENOENT)
            return 0;
        if (left > 0)
            return 1;
        if (left < 0 || pass == 2)
            return -1;
    }
}

static int remove_at(int parent, const char *name)
{
    struct stat status;

    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT ? 0 : -1;
    if (S_ISDIR(status.st_mode))
        return remove_folder(parent, name, status.st_mode);
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return 0;
    return is_kept_by_nfs(name) ? 1 : -1;
}

int dir_remove(const char *path, struct error *err)
{
    return remove_at(AT_FDCWD, path) < 0 ? fail_errno(err, "cannot remove '%s'", path) : 0;
}
