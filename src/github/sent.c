#include "github/sent.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

enum {
    LEDGER_FORMAT = 1,
    /* A holder saves after each request, and a request takes seconds. */
    STALE_SECONDS = 120,
};

#define SHAPE_OF struct sent_entry
static const struct field entry_fields[] = {
    FIELD(TEXT, name),  FIELD(LONG, check), FIELD(BOOL, creating), FIELD(BOOL, annotating),
    FIELD(TEXT, phase), FIELD(TEXT, title), FIELD(BOOL, final),    FIELD(LONG, rewordings),
};
static const struct shape entry_shape = SHAPE(entry_fields);
#undef SHAPE_OF

#define SHAPE_OF struct sent
static const struct field sent_fields[] = {
    FIELD(LONG, format),
    FIELD(LONG, version),
    FIELD(TEXT, host),
    FIELD(BOOL, statuses),
    FIELD(BOOL, warned),
    FIELD(BOOL, overdue),
    FIELD(VEC, entries, .shape = &entry_shape),
};
static const struct shape sent_shape = SHAPE(sent_fields);
#undef SHAPE_OF

static char *read_holder(const char *path)
{
    AUTO_CLOSE int fd = file_open_untrusted(path);
    AUTO(buf) struct buf holder = {0};

    return fd < 0 || fd_read(fd, 4096, &holder) < 0 ? NULL : buf_take(&holder);
}

static bool is_abandoned(const char *path, const char *holder)
{
    return (holder && process_liveness(holder) == PROCESS_GONE) || file_age(path) > STALE_SECONDS;
}

/* Of all who find a lock abandoned, only the one that gets the lock on replacing it goes on. */
static bool take(const char *path, const char *identity, int depth)
{
    AUTO_FREE char *holder = NULL;
    AUTO_FREE char *heir = NULL;
    AUTO_FREE char *still = NULL;
    bool taken;

    if (file_claim(path, identity, NULL) != 0)
        return true;
    holder = read_holder(path);
    if (depth == 0 || !is_abandoned(path, holder))
        return false;
    heir = xasprintf("%s.heir", path);
    if (!take(heir, identity, depth - 1))
        return false;
    still = read_holder(path);
    taken = text_same(still, holder) && is_abandoned(path, still);
    if (taken)
        file_replace(path, identity, NULL);
    unlink(heir);
    return taken;
}

bool sent_lock(struct sent *ledger, const struct run *run)
{
    AUTO_FREE char *folder = run_path(run, "github");
    AUTO_FREE char *lock = run_path(run, "github/lock");
    AUTO_FREE char *path = run_path(run, "github/sent.json");
    AUTO_FREE char *identity = process_identity();
    AUTO(sent) struct sent stored = {0};

    /* Not its parents: the run may have been removed. */
    mkdir(folder, 0700);
    if (!take(lock, identity, 3))
        return false;
    if (shape_load(&sent_shape, &stored, path, NULL) == 1 && stored.format == LEDGER_FORMAT &&
        stored.version > ledger->version) {
        sent_clear(ledger);
        shape_copy(&sent_shape, ledger, &stored);
    }
    return true;
}

void sent_unlock(const struct run *run)
{
    AUTO_FREE char *lock = run_path(run, "github/lock");
    AUTO_FREE char *identity = process_identity();
    AUTO_FREE char *holder = read_holder(lock);

    if (text_same(holder, identity))
        unlink(lock);
}

void sent_save(struct sent *ledger, const struct run *run)
{
    AUTO_FREE char *lock = run_path(run, "github/lock");
    AUTO_FREE char *path = run_path(run, "github/sent.json");

    ledger->format = LEDGER_FORMAT;
    ledger->version++;
    shape_save(&sent_shape, ledger, path, NULL);
    utimensat(AT_FDCWD, lock, NULL, AT_SYMLINK_NOFOLLOW);
}

struct sent_entry *sent_entry(struct sent *ledger, const char *name)
{
    struct sent_entry *made;

    VEC_EACH (entry, &ledger->entries)
        if (text_same(entry->name, name))
            return entry;
    made = shape_push(&entry_shape, &ledger->entries);
    made->name = xstrdup(name);
    made->rewordings = 0;
    return made;
}

void sent_clear(struct sent *ledger)
{
    shape_clear(&sent_shape, ledger);
}

void sent_settle(const struct run *run)
{
    AUTO_FREE char *path = run_path(run, "github/settled");

    file_replace(path, "", NULL);
}

bool sent_is_settled(const struct run *run)
{
    AUTO_FREE char *path = run_path(run, "github/settled");

    return file_exists(path);
}
