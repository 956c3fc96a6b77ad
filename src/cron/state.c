#include "cron/state.h"

#include <string.h>

#include "base/digest.h"
#include "base/dir.h"
#include "base/text.h"
#include "store/run.h"

enum {
    READABLE_MAX = 60
};

char *state_path(const struct store *store, const char *command, const char *name)
{
    return store_path(store, STORE_CRON "/%s%s/%s", current_sandbox() ? "sandbox/" : "", command,
                      text_or(name, ""));
}

char *state_name(const char *subject, const char *detail)
{
    AUTO_FREE char *whole = xasprintf("%s\n%s", subject, text_or(detail, ""));
    AUTO_FREE char *digest = digest_of(whole);
    size_t length = strlen(subject);
    AUTO_FREE char *slug = text_slug(subject + (length > READABLE_MAX ? length - READABLE_MAX : 0));

    return xasprintf("%s-%.12s", slug, digest);
}

int state_lock(struct lock *lock, const char *folder, struct error *err)
{
    static const struct lock_rules rules = {"", .numbered = true, .patience = 10 * 60};
    AUTO_FREE char *own = path_join(folder, "turns");

    return dir_make(own, 0700, err) < 0 ? -1 : lock_take(lock, own, &rules, err);
}

int state_load(const struct shape *shape, void *object, const char *path, struct error *err)
{
    int found = shape_load(shape, object, path, err);
    long format = *(long *)object;

    if (found < 0)
        return fail_context(err, "cannot go on from what was saved (delete it to start afresh)");
    if (found && format != CRON_FORMAT)
        return fail(err, "'%s' has format %ld, and this slurm-ci reads format %d; upgrade it", path,
                    format, CRON_FORMAT);
    if (!found)
        shape_clear(shape, object);
    return found;
}

int state_save(const struct shape *shape, void *object, const char *path, struct error *err)
{
    AUTO_FREE char *folder = path_folder(path);

    *(long *)object = CRON_FORMAT;
    return dir_make(folder, 0700, err) < 0 ? -1 : shape_save(shape, object, path, err);
}
