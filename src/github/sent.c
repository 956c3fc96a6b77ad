#include "github/sent.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"

enum {
    LEDGER_FORMAT = 1,
};

static const struct lock_rules lock_rules = {"lock", .patience = 120};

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

bool sent_lock(struct sent *ledger, const struct run *run)
{
    AUTO_FREE char *folder = run_path(run, "github");
    AUTO_FREE char *path = run_path(run, "github/sent.json");
    AUTO(sent) struct sent stored = {0};

    /* Not its parents: the run may have been removed. */
    mkdir(folder, 0700);
    if (lock_take(&ledger->lock, folder, &lock_rules, NULL) == 0)
        return false;
    if (shape_load(&sent_shape, &stored, path, NULL) == 1 && stored.format == LEDGER_FORMAT &&
        stored.version > ledger->version) {
        sent_clear(ledger);
        shape_copy(&sent_shape, ledger, &stored);
    }
    return true;
}

void sent_unlock(struct sent *ledger)
{
    lock_clear(&ledger->lock);
}

void sent_save(struct sent *ledger, const struct run *run)
{
    AUTO_FREE char *path = run_path(run, "github/sent.json");

    ledger->format = LEDGER_FORMAT;
    ledger->version++;
    shape_save(&sent_shape, ledger, path, NULL);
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
