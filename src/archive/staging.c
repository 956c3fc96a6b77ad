#include "archive/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "archive/tree.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"

int staging_open(struct staging *staging, const char *target, struct error *err)
{
    AUTO_FREE char *near = path_absolute(target);

    staging_clear(staging);
    /* The nearest folder that exists is on the target's file system, as rename() needs. */
    while (!file_exists(near) && errno == ENOENT && !text_same(near, "."))
        replace(&near, path_folder(near));

    AUTO_FREE char *path = path_join(near, ".slurm-ci-XXXXXX");
    if (!mkdtemp(path))
        return fail_errno(err, "cannot write in '%s'", near);
    staging->path = STEAL(path);
    staging->target = xstrdup(target);
    return 0;
}

static int move(const char *from, const char *to, const char *name)
{
    AUTO_FREE char *old = path_join(from, name);
    AUTO_FREE char *new = path_join(to, name);

    return rename(old, new);
}

int staging_commit(const struct staging *staging, struct error *err)
{
    AUTO_CLOSE int folder = tree_open_folder(AT_FDCWD, staging->path);
    AUTO(strv) struct strv names = {0};

    if (folder < 0 || tree_names(folder, &names) < 0)
        return fail_errno(err, "cannot list '%s'", staging->path);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(staging->target, names.items[i]);

        if (file_exists(path))
            return fail(err, "'%s' exists already: remove it, or choose another folder", path);
    }
    if (dir_make(staging->target, 0777, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        if (move(staging->path, staging->target, names.items[i]) < 0) {
            fail_errno(err, "cannot write '%s/%s'", staging->target, names.items[i]);
            while (i-- > 0)
                move(staging->target, staging->path, names.items[i]);
            return -1;
        }
    }
    return 0;
}

void staging_clear(struct staging *staging)
{
    if (staging->path)
        dir_remove(staging->path, NULL);
    replace(&staging->path, NULL);
    replace(&staging->target, NULL);
}
