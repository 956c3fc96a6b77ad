#include "store/store.h"

#include <errno.h>
#include <math.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"

enum {
    SUFFIX_LENGTH = 4
};

int store_open(struct store *store, struct error *err)
{
    const char *chosen = text_or(getenv("SLURM_CI_HOME"), NULL);
    const char *home = text_or(getenv("HOME"), NULL);

    if (!chosen && !home) {
        const struct passwd *user = getpwuid(getuid());

        if (!user)
            return fail(err, "cannot find a home folder; set SLURM_CI_HOME");
        home = user->pw_dir;
    }
    AUTO_FREE char *path = chosen ? xstrdup(chosen) : path_join(home, ".local/state/slurm-ci");
    store->home = path_absolute(path);
    return 0;
}

void store_clear(struct store *store)
{
    replace(&store->home, NULL);
}

char *store_path(const struct store *store, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *path = path_vprintf(store->home, format, args);
    va_end(args);
    return path;
}

char *store_run_path(const struct store *store, const char *id, const char *name)
{
    return store_path(store, STORE_RUNS "/%s%s%s", id, name ? "/" : "", text_or(name, ""));
}

double store_run_published(const struct store *store, const char *id)
{
    AUTO_FREE char *path = store_run_path(store, id, RUN_SPEC);

    return file_time(path);
}

bool store_run_is_finished(const struct store *store, const char *id)
{
    AUTO_FREE char *path = store_run_path(store, id, RUN_RESULT);

    return file_exists(path);
}

bool store_run_is_over(const struct store *store, const char *id)
{
    AUTO_FREE char *runs = store_path(store, STORE_RUNS);
    AUTO_FREE char *folder = store_run_path(store, id, NULL);

    if (file_exists(folder))
        return store_run_is_finished(store, id);
    dir_refresh(runs);
    return !file_exists(folder) && errno == ENOENT;
}

int store_make(const struct store *store, const char *name, struct error *err)
{
    AUTO_FREE char *path = store_path(store, "%s", name);

    return dir_make(path, 0700, NULL) < 0 ? store_fail_unwritable(store, err) : 0;
}

int store_fail_unwritable(const struct store *store, struct error *err)
{
    return fail(err,
                "cannot write in the state folder '%s': %s; set SLURM_CI_HOME to a folder that "
                "you can write and the compute nodes can see",
                store->home, strerror(errno));
}

static int list_ids(const struct store *store, const char *name, struct strv *ids,
                    struct error *err)
{
    AUTO_FREE char *path = store_path(store, "%s", name);
    AUTO(strv) struct strv names = {0};

    if (dir_list(path, &names, err) < 0)
        return -1;
    VEC_EACH (id, &names)
        if (run_id_is_valid(*id))
            strv_push(ids, *id);
    return 0;
}

/* Ids order runs to the second; within one, the time of publication does. */
static int compare_runs(const void *left, const void *right, void *store)
{
    const char *a = *(char *const *)left;
    const char *b = *(char *const *)right;

    if (strncmp(a, b, RUN_ID_LENGTH - SUFFIX_LENGTH) != 0)
        return strcmp(a, b);
    double gap = fmax(store_run_published(store, a), 0) - fmax(store_run_published(store, b), 0);
    return gap == 0 ? strcmp(a, b) : gap < 0 ? -1 : 1;
}

int store_runs(const struct store *store, struct strv *ids, struct error *err)
{
    if (list_ids(store, STORE_RUNS, ids, err) < 0)
        return -1;
    if (ids->count)
        qsort_r(ids->items, ids->count, sizeof(*ids->items), compare_runs, (void *)store);
    return 0;
}

int store_active_runs(const struct store *store, struct strv *ids, struct error *err)
{
    return list_ids(store, STORE_ACTIVE, ids, err);
}

static char *find_last(const struct store *store, const struct strv *ids, struct error *err)
{
    for (size_t i = ids->count; i-- > 0;) {
        AUTO_FREE char *shell = store_run_path(store, ids->items[i], RUN_SHELL);

        if (!isnan(store_run_published(store, ids->items[i])) && isnan(file_time(shell)))
            return xstrdup(ids->items[i]);
    }
    fail(err, "there is no run in '%s' yet", store->home);
    return NULL;
}

char *store_find_run(const struct store *store, const char *name, struct error *err)
{
    AUTO(strv) struct strv ids = {0};
    const char *found = NULL;

    if (store_runs(store, &ids, err) < 0)
        return NULL;
    if (text_same(name, "last"))
        return find_last(store, &ids, err);
    VEC_EACH (id, &ids) {
        if (!*name || !text_starts(*id, name))
            continue;
        if (found) {
            fail(err, "'%s' could be %s or %s; give more of the id", name, found, *id);
            return NULL;
        }
        found = *id;
    }
    if (!found)
        fail(err, "there is no run '%s' in '%s'; 'slurm-ci status' lists them", name, store->home);
    return xstrdup(found);
}

bool run_id_is_valid(const char *id)
{
    return !isnan(run_id_time(id));
}

double run_id_time(const char *id)
{
    struct tm parts = {0};
    const char *rest = strlen(id) == RUN_ID_LENGTH ? strptime(id, "%Y%m%d-%H%M%S-", &parts) : NULL;

    if (!rest || strlen(rest) != 4 || strspn(rest, "0123456789abcdefghijklmnopqrstuvwxyz") != 4)
        return NAN;
    return (double)timegm(&parts);
}
