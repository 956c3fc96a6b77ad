#include "plan/infrastructure.h"

#include "base/text.h"
#include "plan/regex_check.h"

enum {
    SIGNS_MAX = 255
};

static int add(const struct yaml_node *item, const char *sign, struct strv *signs,
               struct error *err)
{
    if (!strv_has(signs, sign))
        strv_push(signs, sign);
    if (signs->count > SIGNS_MAX)
        return yaml_node_fail(item, err, "there may be at most %d", SIGNS_MAX);
    return 0;
}

static int add_exit_code(const struct yaml_node *item, struct strv *codes, struct error *err)
{
    long code = text_count(item->text);

    if (code < 1 || code > 255)
        return yaml_node_fail(item, err, "expected a number from 1 to 255, found '%s'", item->text);
    AUTO_FREE char *plain = xasprintf("%ld", code);
    return add(item, plain, codes, err);
}

static int add_match(const struct yaml_node *item, struct strv *patterns, struct error *err)
{
    if (regex_check(item->text, false, err) < 0)
        return yaml_node_locate_error(item, err);
    return add(item, item->text, patterns, err);
}

static int read_list(const struct yaml_node *list, struct strv *signs,
                     int (*add_one)(const struct yaml_node *, struct strv *, struct error *),
                     struct error *err)
{
    struct yaml_node_span items = yaml_node_items(list);

    if (list && list->kind == NODE_NULL)
        strv_clear(signs);
    VEC_EACH (item, &items)
        if (yaml_node_scalar(item, err) < 0 || add_one(item, signs, err) < 0)
            return -1;
    return 0;
}

int infrastructure_read(const struct yaml_node *map, struct fault_signs *signs, struct error *err)
{
    if (map && map->kind == NODE_NULL)
        shape_clear(&fault_signs_shape, signs);
    if (yaml_node_map(map, "exit-codes match", err) < 0 ||
        read_list(yaml_node_get(map, "exit-codes"), &signs->exit_codes, add_exit_code, err) < 0)
        return -1;
    return read_list(yaml_node_get(map, "match"), &signs->match, add_match, err);
}
