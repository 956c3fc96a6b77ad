#include "store/key.h"

#include <string.h>
#include <sys/param.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/mark.h"
#include "base/process.h"
#include "base/text.h"

/* How long a process on another host may take to copy a workspace. */
enum {
    FOREIGN_PATIENCE = 600
};

long key_runs(const struct store *store, const char *key, struct strv *ids)
{
    AUTO_FREE char *folder = store_path(store, STORE_KEYS);
    AUTO(strv) struct strv names = {0};
    long next = 0;

    dir_list(folder, &names, NULL);
    for (size_t i = names.count; i-- > 0;) {
        if (!text_starts(names.items[i], key) || !names.items[i][strlen(key)])
            continue;
        AUTO_FREE char *target = mark_get(folder, names.items[i]);
        next = MAX(next, text_count(names.items[i] + strlen(key) + 1) + 1);
        if (target && text_starts(target, "../" STORE_RUNS "/") &&
            run_id_is_valid(strrchr(target, '/') + 1))
            strv_push(ids, strrchr(target, '/') + 1);
    }
    return next;
}

int key_claim(const struct run *run, const char *key, long slot, struct error *err)
{
    AUTO_FREE char *folder = store_path(&run->store, STORE_KEYS);
    AUTO_FREE char *name = xasprintf("%s.%06ld", key, slot);
    AUTO_FREE char *target = xasprintf("../" STORE_RUNS "/%s", run->id);
    AUTO_FREE char *identity = process_identity();

    if (store_make(&run->store, STORE_KEYS, err) < 0)
        return -1;
    if (!mark_set(run->folder, RUN_CREATOR, identity) || !mark_set(folder, name, target))
        return store_fail_unwritable(&run->store, err);
    AUTO_FREE char *winner = mark_get(folder, name);
    return text_same(winner, target);
}

bool key_is_pending(const struct store *store, const char *id)
{
    AUTO_FREE char *spec = store_run_path(store, id, RUN_SPEC);
    AUTO_FREE char *mark = store_run_path(store, id, RUN_CREATOR);
    AUTO_FREE char *creator = file_link_text(mark);

    return creator && !file_exists(spec) && process_holds(creator, mark, FOREIGN_PATIENCE);
}

void key_collect(const struct run *run)
{
    mark_set(run->folder, RUN_COLLECTED, "-");
}

bool key_is_collected(const struct run *run)
{
    AUTO_FREE char *mark = mark_get(run->folder, RUN_COLLECTED);

    return mark;
}
