#include "store/clusters.h"

#include "base/dir.h"
#include "base/mark.h"
#include "base/text.h"
#include "store/run.h"

/* A sandbox's clusters go with it. */
static char *folder_of(const struct store *store)
{
    return path_join(text_or(current_sandbox(), store->home), STORE_CLUSTERS);
}

void clusters_note_use(const struct store *store, const char *name)
{
    AUTO_FREE char *folder = folder_of(store);
    AUTO_FREE char *slug = text_slug(name);

    if (text_same(slug, name) && dir_make(folder, 0700, NULL) == 0)
        mark_set(folder, name, "-");
}

void clusters_used(const struct store *store, struct strv *names)
{
    AUTO_FREE char *folder = folder_of(store);

    dir_list(folder, names, NULL);
}
