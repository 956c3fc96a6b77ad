#include "store/users.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/mark.h"
#include "base/random.h"

enum {
    PERSON_SECONDS = 24 * 60 * 60
};

void users_add(const char *folder, const char *run)
{
    AUTO_FREE char *users = path_join(folder, FOLDER_USERS);
    AUTO_FREE char *name = run ? xstrdup(run) : random_token(8);

    dir_make(users, 0700, NULL);
    mark_set(users, name, "-");
}

static void list_marks(const char *folder, struct strv *paths)
{
    AUTO_FREE char *users = path_join(folder, FOLDER_USERS);

    dir_list(users, paths, NULL);
    VEC_EACH (path, paths)
        replace(path, path_join(users, *path));
}

static bool still_counts(const struct store *store, const char *mark)
{
    const char *name = basename(mark);

    if (run_id_is_valid(name))
        return !store_run_is_over(store, name);
    return clock_wall() - file_time(mark) < PERSON_SECONDS;
}

bool users_remain(const struct store *store, const char *folder)
{
    AUTO(strv) struct strv marks = {0};

    list_marks(folder, &marks);
    VEC_EACH (mark, &marks)
        if (still_counts(store, *mark))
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
        if (file_time(*mark) < last && !still_counts(store, *mark))
            unlink(*mark);
    return last;
}
