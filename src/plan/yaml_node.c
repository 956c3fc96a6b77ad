#include "plan/yaml_node.h"

#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/text.h"

void yaml_node_clear(struct yaml_node *node)
{
    VEC_EACH (child, &node->children)
        yaml_node_clear(child);
    free(node->children.items);
    free(node->key);
    free(node->text);
    *node = (struct yaml_node){0};
}

const struct yaml_node *yaml_node_get(const struct yaml_node *map, const char *key)
{
    if (!map || map->kind != NODE_MAP)
        return NULL;
    VEC_EACH (child, &map->children)
        if (strcmp(child->key, key) == 0)
            return child;
    return NULL;
}

bool yaml_node_is_empty(const struct yaml_node *node)
{
    return !node || node->kind == NODE_NULL ||
           (node->kind == NODE_TEXT && !*node->text && !node->quoted);
}

struct yaml_node_span yaml_node_items(const struct yaml_node *node)
{
    if (yaml_node_is_empty(node))
        return (struct yaml_node_span){0};
    if (node->kind == NODE_LIST)
        return (struct yaml_node_span){node->children.items, node->children.count};
    return (struct yaml_node_span){node, 1};
}

void yaml_node_keys(const struct yaml_node *map, struct strv *keys)
{
    if (map && map->kind == NODE_MAP)
        VEC_EACH (child, &map->children)
            strv_push(keys, child->key);
}

int yaml_node_locate_error(const struct yaml_node *node, struct error *err)
{
    if (node->key)
        fail_context(err, "line %ld: '%s'", node->line, node->key);
    else
        fail_context(err, "line %ld", node->line);
    return -1;
}

int fail_unknown(struct error *err, const char *what, const char *word, const struct strv *known)
{
    const char *nearest = text_nearest(word, known);
    AUTO_FREE char *choices = strv_join(known, ", ");

    if (nearest)
        return fail(err, "unknown %s '%.100s' (did you mean '%s'?)", what, word, nearest);
    return fail(err, "unknown %s '%.100s' (known: %s)", what, word, text_or(choices, "none"));
}

static const char *describe(const struct yaml_node *node)
{
    if (yaml_node_is_empty(node))
        return "nothing";
    return node->kind == NODE_TEXT ? "text" : node->kind == NODE_LIST ? "a list" : "a map";
}

int yaml_node_map(const struct yaml_node *node, const char *keys, struct error *err)
{
    AUTO(strv) struct strv known = {0};

    if (yaml_node_is_empty(node))
        return 0;
    if (node->kind == NODE_TEXT && strstr(node->text, ":\xc2\xa0"))
        return yaml_node_fail(node, err,
                              "a no-break space follows the colon; type an ordinary one");
    if (node->kind != NODE_MAP)
        return yaml_node_fail(node, err, "expected 'key: value' entries, found %s", describe(node));
    if (!keys)
        return 0;
    strv_split(&known, keys, " ");
    VEC_EACH (child, &node->children) {
        if (strv_has(&known, child->key))
            continue;
        if (strchr(child->key, ':') && yaml_node_is_empty(child))
            return yaml_node_fail(child, err, "put a space after the colon");
        fail_unknown(err, "key", child->key, &known);
        return fail_context(err, "line %ld", child->line);
    }
    return 0;
}

int yaml_node_scalar(const struct yaml_node *node, struct error *err)
{
    if (node->kind == NODE_LIST || node->kind == NODE_MAP)
        return yaml_node_fail(
            node, err, "expected one value, found %s (quote text that holds ': ', '[' or '{')",
            describe(node));
    if (node->kind == NODE_NULL || !*node->text)
        return yaml_node_fail(node, err, "a value is missing");
    return 0;
}

int yaml_node_truth(const struct yaml_node *node)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};

    for (size_t i = 0; node->kind == NODE_TEXT && i < COUNT_OF(words); i++)
        if (strcasecmp(node->text, words[i]) == 0)
            return (int)(i % 2);
    return -1;
}

int yaml_node_text(const struct yaml_node *node, char **text, struct error *err)
{
    if (!node)
        return 0;
    if (node->kind != NODE_NULL && yaml_node_scalar(node, err) < 0)
        return -1;
    replace(text, xstrdup(node->text));
    return 0;
}

int yaml_node_list(const struct yaml_node *node, struct strv *list, struct error *err)
{
    struct yaml_node_span items = yaml_node_items(node);

    if (node)
        strv_clear(list);
    VEC_EACH (item, &items) {
        if (yaml_node_scalar(item, err) < 0)
            return -1;
        strv_push(list, item->text);
    }
    return 0;
}

int yaml_node_bool(const struct yaml_node *node, bool *value, struct error *err)
{
    if (!node)
        return 0;
    if (node->kind != NODE_NULL && yaml_node_truth(node) < 0)
        return yaml_node_fail(node, err, "expected true or false");
    *value = yaml_node_truth(node) == 1;
    return 0;
}

int yaml_node_count(const struct yaml_node *node, long least, long *count, struct error *err)
{
    if (!node)
        return 0;
    *count = text_count(node->text);
    if (node->kind != NODE_NULL && *count < least)
        return yaml_node_fail(node, err, "expected a whole number from %ld up", least);
    return 0;
}

int yaml_node_duration(const struct yaml_node *node, long *seconds, struct error *err)
{
    if (!node)
        return 0;
    *seconds = UNKNOWN;
    if (node->kind == NODE_NULL)
        return 0;
    if (yaml_node_scalar(node, err) < 0)
        return -1;
    return duration_parse(node->text, seconds, err) < 0 ? yaml_node_locate_error(node, err) : 0;
}

int yaml_node_choice(const struct yaml_node *node, const char *choices, long *index,
                     struct error *err)
{
    AUTO(strv) struct strv known = {0};

    if (!node)
        return 0;
    *index = UNKNOWN;
    if (node->kind == NODE_NULL)
        return 0;
    if (yaml_node_scalar(node, err) < 0)
        return -1;
    strv_split(&known, choices, " ");
    VEC_EACH (choice, &known)
        if (strcmp(*choice, node->text) == 0)
            *index = choice - known.items;
    if (*index != UNKNOWN)
        return 0;
    fail_unknown(err, "value", node->text, &known);
    return yaml_node_locate_error(node, err);
}
