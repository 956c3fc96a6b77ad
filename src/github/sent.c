/* Several processes may report on one run (`submit`, any `wait`, `poll`), any may be killed, and
 * GitHub cannot be asked at each turn what it has. So they share a folder:
 *
 *   sent.json  an entry for each check run or status, with what GitHub last accepted
 *   lock       held while a process compares the result with that, and sends the difference
 *   settled    there once the verdict is sent, or never can be; until then the report is pending
 *   linked     the same for the link to the published logs, which comes after the verdict
 *
 * An entry is saved after its request, so a crash repeats an update and never loses one. Creating
 * and annotating a check run must not be repeated: they are flagged before the request, and whoever
 * finds the flag asks GitHub first.
 *
 * A folder that cannot be written must not keep a verdict from GitHub. The record then lives in
 * memory alone, and `version` tells whether the file's is newer. */
#include "github/sent.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"

enum {
    SENT_FORMAT = 1,
};

static const struct lock_rules lock_rules = {"lock", .patience = 120};

#define SHAPE_OF struct sent_entry
static const struct field entry_fields[] = {
    FIELD(TEXT, name),       FIELD(LONG, check),      FIELD(BOOL, creating),
    FIELD(BOOL, annotating), FIELD(TEXT, phase),      FIELD(TEXT, title),
    FIELD(BOOL, final),      FIELD(LONG, rewordings), FIELD(BOOL, linked),
};
static const struct shape entry_shape = SHAPE(entry_fields);
#undef SHAPE_OF

#define SHAPE_OF struct sent_write
static const struct field write_fields[] = {FIELD(REAL, at)};
static const struct shape write_shape = SHAPE(write_fields);
#undef SHAPE_OF

#define SHAPE_OF struct sent
static const struct field sent_fields[] = {
    FIELD(LONG, format),
    FIELD(LONG, version),
    FIELD(TEXT, host),
    FIELD(BOOL, statuses),
    FIELD(BOOL, warned),
    FIELD(BOOL, overdue),
    FIELD(BOOL, unchecked),
    FIELD(VEC, entries, .shape = &entry_shape),
    FIELD(VEC, writes, .shape = &write_shape),
};
static const struct shape sent_shape = SHAPE(sent_fields);
#undef SHAPE_OF

bool sent_lock(struct sent *sent)
{
    AUTO_FREE char *path = path_join(sent->folder, "sent.json");
    AUTO(sent) struct sent stored = {0};

    /* Not its parents: the run may have been removed. */
    mkdir(sent->folder, 0700);
    if (lock_take(&sent->lock, sent->folder, &lock_rules, NULL) == 0)
        return false;
    if (shape_load(&sent_shape, &stored, path, NULL) == 1 && stored.format == SENT_FORMAT &&
        stored.version > sent->version) {
        /* The copy replaces every member, stored or not. */
        stored.folder = sent->folder;
        stored.lock = sent->lock;
        sent_clear(sent);
        shape_copy(&sent_shape, sent, &stored);
    }
    return true;
}

void sent_unlock(struct sent *sent)
{
    lock_clear(&sent->lock);
}

void sent_save(struct sent *sent)
{
    AUTO_FREE char *path = path_join(sent->folder, "sent.json");

    sent->format = SENT_FORMAT;
    sent->version++;
    shape_save(&sent_shape, sent, path, NULL);
}

struct sent_entry *sent_entry(struct sent *sent, const char *name)
{
    struct sent_entry *made;

    VEC_EACH (entry, &sent->entries)
        if (text_same(entry->name, name))
            return entry;
    made = shape_push(&entry_shape, &sent->entries);
    made->name = xstrdup(name);
    made->rewordings = 0;
    return made;
}

void sent_clear(struct sent *sent)
{
    shape_clear(&sent_shape, sent);
}

static char *done_path(const char *folder, bool linked)
{
    return path_join(folder, linked ? "linked" : "settled");
}

void sent_mark_done(const char *folder, bool linked)
{
    AUTO_FREE char *path = done_path(folder, linked);

    if (linked)
        sent_mark_done(folder, false);
    file_replace(path, "", NULL);
}

void sent_unmark_done(const char *folder)
{
    AUTO_FREE char *linked = done_path(folder, true);
    AUTO_FREE char *settled = done_path(folder, false);

    unlink(linked);
    unlink(settled);
}

bool sent_is_done(const char *folder, bool linked)
{
    AUTO_FREE char *path = done_path(folder, linked);

    return file_exists(path);
}
