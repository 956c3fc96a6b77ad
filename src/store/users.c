#include "store/users.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/mark.h"

void users_add(const char *folder, const char *run)
{
    AUTO_FREE char *users = path_join(folder, FOLDER_USERS);

    dir_make(users, 0700, NULL);
    mark_set(users, run, "-");
}

static void list_marks(const char *folder, struct strv *paths)
{
    AUTO_FREE char *users = path_join(folder, FOLDER_USERS);

    dir_list(users, paths, NULL);
    VEC_EACH (path, paths)
        replace(path, path_join(users, *path));
}

bool users_remain(const struct store *store, const char *folder)
{
    AUTO(strv) struct strv marks = {0};

    list_marks(folder, &marks);
    VEC_EACH (mark, &marks)
        if (!store_run_is_over(store, basename(*mark)))
            return true;
    return false;
}

double users_prune(const struct store *store, const char *folder)
{
    AUTO(strv) struct strv marks = {0};
    double last = 0;

    list_marks(folder, &marks);
    VEC_EACH (mark, &marks)
        last = fmax(last, file_time(*mark));
    VEC_EACH (mark, &marks)
        if (file_time(*mark) < last && store_run_is_over(store, basename(*mark)))
            unlink(*mark);
    return last;
}
