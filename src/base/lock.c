/* flock() may not reach other hosts on NFS or Lustre, so a lock is a file that names its owner, put
 * in place by an exclusive link. On the owner's host, /proc tells whether it still lives. Other
 * hosts go by the file's time, which the owner keeps fresh; a newline after its name promises that.
 *
 * Two processes may find the same owner dead. Only the one that takes a second lock, NAME.heir, may
 * replace the file, and only if it still names that owner. */
#include "base/lock.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/heartbeat.h"
#include "base/process.h"
#include "base/text.h"

enum {
    OWNER_MAX = 1024,
    HEIRS_MAX = 3, /* that died in a row while taking over */
    BEATS_IN_PATIENCE = 8,
};

static char *own_name(void)
{
    AUTO_FREE char *identity = process_identity();

    return xasprintf("%s\n", identity);
}

/* NULL if the file is gone or cannot be read. */
static char *read_owner(const char *path)
{
    AUTO_CLOSE int fd = file_open_untrusted(path);
    AUTO(buf) struct buf owner = {0};

    return fd < 0 || fd_read(fd, OWNER_MAX, &owner) < 0 ? NULL : buf_take(&owner);
}

static bool is_abandoned(const char *path, const char *owner, const struct lock_rules *rules)
{
    if (!owner)
        return file_age(path) > rules->patience;
    if (!*owner) /* how format 1 gives up a numbered lock */
        return true;
    if (!text_ends(owner, "\n") && rules->patience_without_heartbeat)
        return !process_holds(owner, path, rules->patience_without_heartbeat);
    return !process_holds(owner, path, rules->patience);
}

static int claim(const char *path, const struct lock_rules *rules, int heirs, struct error *err)
{
    AUTO_FREE char *name = own_name();
    int won = file_claim(path, name, err);

    if (won != 0)
        return won;
    AUTO_FREE char *owner = read_owner(path);
    if (heirs == HEIRS_MAX || !is_abandoned(path, owner, rules))
        return 0;

    AUTO_FREE char *heir = xasprintf("%s.heir", path);
    won = claim(heir, rules, heirs + 1, err);
    if (won <= 0)
        return won;
    AUTO_FREE char *still = read_owner(path);
    if (!text_same(still, owner) || !is_abandoned(path, still, rules))
        won = 0;
    else if (file_replace(path, name, err) < 0)
        won = -1;
    unlink(heir);
    return won;
}

/* Of numbered files, the highest counts. */
static char *current_path(const char *folder, const struct lock_rules *rules)
{
    AUTO(strv) struct strv names = {0};
    long highest = 1;

    if (!rules->numbered)
        return path_join(folder, rules->name);
    dir_list(folder, &names, NULL);
    VEC_EACH (name, &names)
        if (text_starts(*name, rules->name))
            highest = MAX(highest, text_count(*name + strlen(rules->name)));
    return xasprintf("%s/%s%ld", folder, rules->name, highest);
}

static void touch(void *path)
{
    utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
}

int lock_take(struct lock *lock, const char *folder, const struct lock_rules *rules,
              struct error *err)
{
    AUTO_FREE char *path = current_path(folder, rules);
    int won = claim(path, rules, 0, err);

    if (won <= 0)
        return won;
    AUTO_FREE char *current = current_path(folder, rules);
    if (!text_same(current, path)) {
        unlink(path);
        return 0;
    }
    lock->path = STEAL(path);
    lock->heartbeat = heartbeat_start(rules->patience / BEATS_IN_PATIENCE, touch, lock->path);
    return 1;
}

bool lock_is_held(const char *folder, const struct lock_rules *rules)
{
    AUTO_FREE char *path = current_path(folder, rules);
    AUTO_FREE char *owner = read_owner(path);

    return (owner || file_exists(path)) && !is_abandoned(path, owner, rules);
}

bool lock_is_lost(const struct lock *lock)
{
    AUTO_FREE char *name = own_name();
    AUTO_FREE char *owner = read_owner(lock->path);

    return owner && !text_same(owner, name);
}

void lock_clear(struct lock *lock)
{
    if (!lock->path)
        return;
    heartbeat_stop(lock->heartbeat);
    AUTO_FREE char *name = own_name();
    AUTO_FREE char *owner = read_owner(lock->path);
    if (text_same(owner, name))
        unlink(lock->path);
    free(lock->path);
    *lock = (struct lock){0};
}
