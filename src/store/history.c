#include "store/history.h"

#include <string.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"

int history_add(const struct store *store, const struct result *result, struct error *err)
{
    AUTO_FREE char *path = store_path(store, "history/%s.json", result->run);

    if (store_make(store, "history", err) < 0)
        return -1;
    return shape_claim(&result_shape, result, path, err) < 0 ? -1 : 0;
}

int history_each(const struct store *store, double since,
                 bool (*visit)(struct result *result, void *context), void *context,
                 struct error *err)
{
    AUTO_FREE char *folder = store_path(store, "history");
    AUTO(strv) struct strv names = {0};

    if (dir_list(folder, &names, err) < 0)
        return -1;
    for (size_t i = names.count; i-- > 0;) {
        AUTO_FREE char *id = xstrndup(names.items[i], strcspn(names.items[i], "."));
        AUTO_FREE char *path = path_join(folder, names.items[i]);
        AUTO(result) struct result result = {0};

        if (run_id_time(id) < since)
            break;
        if (run_id_is_valid(id) && result_load(&result, path, NULL) > 0 && !visit(&result, context))
            break;
    }
    return 0;
}
