#include "plan/exports.h"

#include <string.h>

#include "base/text.h"
#include "plan/steps.h"
#include "plan/unexpanded.h"
#include "plan/variable.h"

enum {
    EXPORTS_MAX = 100
};

char *export_name(const char *export)
{
    return xstrndup(export, strcspn(export, "="));
}

const char *export_text(const char *export)
{
    return export + strcspn(export, "=") + !!strchr(export, '=');
}

static bool sets(const char *export, const char *name)
{
    return text_starts(export, name) && export[strlen(name)] == '=';
}

bool exports_have(const struct strv *exports, const char *name)
{
    VEC_EACH (export, exports)
        if (sets(*export, name))
            return true;
    return false;
}

bool export_extends(const char *export)
{
    for (const char *at = export_text(export); *at;) {
        AUTO_FREE char *used = variable_next(&at);

        if (used && sets(export, used))
            return true;
    }
    return false;
}

static void drop(struct strv *exports, const char *name)
{
    struct strv kept = {0};

    if (!exports_have(exports, name))
        return;
    VEC_EACH (export, exports)
        if (!sets(*export, name))
            strv_push(&kept, *export);
    strv_clear(exports);
    *exports = kept;
}

static int check_text(const struct yaml_node *entry, struct error *err)
{
    AUTO_FREE char *advice = unexpanded_expression(entry->text);

    if (advice)
        return yaml_node_fail(entry, err, "%s", advice);
    if (variable_check(entry->text, err) == 0)
        return 0;
    return yaml_node_fail(entry, err,
                          "only $NAME and ${NAME} expand in 'export'; a command or a default "
                          "belongs in 'setup', and a plain '$' in 'env'");
}

static int apply_entry(const struct yaml_node *entry, struct strv *exports, struct error *err)
{
    AUTO_FREE char *export = NULL;

    if (entry->text) {
        const char *text = entry->text;
        bool at_home = text_starts(text, "~/") || text_same(text, "~");

        if (check_text(entry, err) < 0)
            return -1;
        export = xasprintf("%s=%s%s", entry->key, at_home ? "$HOME" : "", text + at_home);
    }
    if (!export || !export_extends(export))
        drop(exports, entry->key);
    if (export)
        strv_push(exports, export);
    return 0;
}

int exports_apply(const struct yaml_node *layer, struct strv *exports, struct error *err)
{
    const struct yaml_node *env = yaml_node_get(layer, "env");
    const struct yaml_node *map = yaml_node_get(layer, "export");
    AUTO(strmap) struct strmap checked = {0};

    for (size_t i = 0; env && env->kind == NODE_MAP && i < env->children.count; i++)
        drop(exports, env->children.items[i].key);
    if (!map)
        return 0;
    if (env_read(map, &checked, err) < 0)
        return -1;
    if (map->children.count > EXPORTS_MAX)
        return yaml_node_fail(map, err, "it has at most %d variables", EXPORTS_MAX);
    if (map->kind == NODE_NULL)
        strv_clear(exports);
    VEC_EACH (entry, &map->children)
        if (apply_entry(entry, exports, err) < 0)
            return -1;
    return 0;
}

struct sorter {
    const struct strv *exports;
    struct strv sorted;
    struct strv open; /* the names whose uses are being placed */
};

static void sorter_clear(struct sorter *sorter)
{
    strv_clear(&sorter->sorted);
    strv_clear(&sorter->open);
}

static int place(struct sorter *sorter, const char *name, struct error *err);

static int place_uses(struct sorter *sorter, const char *export, struct error *err)
{
    for (const char *at = export_text(export); *at;) {
        AUTO_FREE char *used = variable_next(&at);

        if (!used || sets(export, used) || !exports_have(sorter->exports, used))
            continue;
        if (strv_has(&sorter->open, used))
            return fail(err, "'export' builds %s and %.*s from each other", used,
                        (int)strcspn(export, "="), export);
        if (place(sorter, used, err) < 0)
            return -1;
    }
    return 0;
}

static int place(struct sorter *sorter, const char *name, struct error *err)
{
    struct strv *open = &sorter->open;

    if (exports_have(&sorter->sorted, name))
        return 0;
    strv_push(open, name);
    VEC_EACH (export, sorter->exports)
        if (sets(*export, name) && place_uses(sorter, *export, err) < 0)
            return -1;
    free(STEAL(open->items[open->count - 1]));
    open->count--;
    VEC_EACH (export, sorter->exports)
        if (sets(*export, name))
            strv_push(&sorter->sorted, *export);
    return 0;
}

int exports_sort(struct strv *exports, struct error *err)
{
    AUTO(sorter) struct sorter sorter = {exports};

    VEC_EACH (export, exports) {
        AUTO_FREE char *name = export_name(*export);

        if (place(&sorter, name, err) < 0)
            return -1;
    }
    strv_clear(exports);
    strv_extend(exports, &sorter.sorted);
    return 0;
}
