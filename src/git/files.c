#include "git/files.h"

#include <string.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "git/invoke.h"

/* Not asked of git: if that fails, what it ignores must not be taken for part of the folder. */
static bool is_in_checkout(const char *folder)
{
    AUTO_FREE char *path = realpath(folder, NULL);

    for (char *slash = path ? strchr(path, '\0') : NULL; slash; slash = strrchr(path, '/')) {
        *slash = '\0';
        AUTO_FREE char *entry = xasprintf("%s/.git", path);
        if (file_exists(entry))
            return true;
    }
    return false;
}

int git_files(const char *folder, struct strv *paths, struct error *err)
{
    AUTO(process) struct process git = {0};

    if (!is_in_checkout(folder))
        return 0;
    git_begin(&git, folder);
    strv_push_all(&git.argv, "ls-files", "-z", "--cached", "--others", "--exclude-standard", NULL);
    if (git_finish(&git, err) < 0)
        return -1;
    git_items(&git, paths);
    return 1;
}

int git_ignored(const char *folder, struct strv *paths, struct error *err)
{
    AUTO(process) struct process git = {0};

    if (!is_in_checkout(folder))
        return 0;
    git_begin(&git, folder);
    strv_push_all(&git.argv, "ls-files", "-z", "--others", "--ignored", "--exclude-standard",
                  "--directory", NULL);
    if (git_finish(&git, err) < 0)
        return -1;
    git_items(&git, paths);
    VEC_EACH (path, paths)
        if (text_ends(*path, "/"))
            *strrchr(*path, '/') = '\0';
    return 0;
}
