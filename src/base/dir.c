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

static int remove_at(int parent, const char *name)
{
    struct stat status;

    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT ? 0 : -1;
    if (S_ISDIR(status.st_mode)) {
        if ((status.st_mode & S_IRWXU) != S_IRWXU && fchmodat(parent, name, S_IRWXU, 0) < 0)
            return unlinkat(parent, name, AT_REMOVEDIR);
        int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        DIR *folder = fd < 0 ? NULL : must(fdopendir(fd));
        const struct dirent *entry;

        /* What cannot be removed inside shows when the folder itself cannot. */
        while (folder && (entry = readdir(folder)))
            if (!text_same(entry->d_name, ".") && !text_same(entry->d_name, ".."))
                remove_at(fd, entry->d_name);
        if (folder)
            closedir(folder);
    }
    int removed = unlinkat(parent, name, S_ISDIR(status.st_mode) ? AT_REMOVEDIR : 0);
    return removed < 0 && errno != ENOENT ? -1 : 0;
}

int dir_remove(const char *path, struct error *err)
{
    return remove_at(AT_FDCWD, path) < 0 ? fail_errno(err, "cannot remove '%s'", path) : 0;
}
