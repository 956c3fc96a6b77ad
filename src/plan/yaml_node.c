#include "plan/yaml_node.h"

#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/text.h"

void node_clear(struct node *node)
{
    VEC_EACH (child, &node->children)
        node_clear(child);
    free(node->children.items);
    free(node->key);
    free(node->text);
    *node = (struct node){0};
}

const struct node *node_get(const struct node *map, const char *key)
{
    if (!map || map->kind != NODE_MAP)
        return NULL;
    VEC_EACH (child, &map->children)
        if (strcmp(child->key, key) == 0)
            return child;
    return NULL;
}

bool node_is_empty(const struct node *node)
{
    return !node || node->kind == NODE_NULL ||
           (node->kind == NODE_TEXT && !*node->text && !node->quoted);
}

struct node_span node_items(const struct node *node)
{
    if (node_is_empty(node))
        return (struct node_span){0};
    if (node->kind == NODE_LIST)
        return (struct node_span){node->children.items, node->children.count};
    return (struct node_span){node, 1};
}

void node_keys(const struct node *map, struct strv *keys)
{
    if (map && map->kind == NODE_MAP)
        VEC_EACH (child, &map->children)
            strv_push(keys, child->key);
}

int node_blame(const struct node *node, struct error *err)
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

static const char *describe(const struct node *node)
{
    if (node_is_empty(node))
        return "nothing";
    return node->kind == NODE_TEXT ? "text" : node->kind == NODE_LIST ? "a list" : "a map";
}

int node_map(const struct node *node, const char *keys, struct error *err)
{
    AUTO(strv) struct strv known = {0};

    if (node_is_empty(node))
        return 0;
    if (node->kind != NODE_MAP)
        return node_fail(node, err, "expected 'key: value' entries, found %s", describe(node));
    if (!keys)
        return 0;
    strv_split(&known, keys, " ");
    VEC_EACH (child, &node->children) {
        if (strv_has(&known, child->key))
            continue;
        if (strchr(child->key, ':') && node_is_empty(child))
            return node_fail(child, err, "put a space after the colon");
        fail_unknown(err, "key", child->key, &known);
        return fail_context(err, "line %ld", child->line);
    }
    return 0;
}

int node_scalar(const struct node *node, struct error *err)
{
    if (node->kind == NODE_LIST || node->kind == NODE_MAP)
        return node_fail(node, err,
                         "expected one value, found %s (quote text that holds ': ', '[' or '{')",
                         describe(node));
    if (node->kind == NODE_NULL || !*node->text)
        return node_fail(node, err, "a value is missing");
    return 0;
}

int node_truth(const struct node *node)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};

    for (size_t i = 0; node->kind == NODE_TEXT && i < COUNT_OF(words); i++)
        if (strcasecmp(node->text, words[i]) == 0)
            return (int)(i % 2);
    return -1;
}

int node_text(const struct node *node, char **text, struct error *err)
{
    if (!node)
        return 0;
    if (node->kind != NODE_NULL && node_scalar(node, err) < 0)
        return -1;
    replace(text, xstrdup(node->text));
    return 0;
}

int node_list(const struct node *node, struct strv *list, struct error *err)
{
    struct node_span items = node_items(node);

    if (node)
        strv_clear(list);
    VEC_EACH (item, &items) {
        if (node_scalar(item, err) < 0)
            return -1;
        strv_push(list, item->text);
    }
    return 0;
}

int node_bool(const struct node *node, bool *value, struct error *err)
{
    if (!node)
        return 0;
    if (node->kind != NODE_NULL && node_truth(node) < 0)
        return node_fail(node, err, "expected true or false");
    *value = node_truth(node) == 1;
    return 0;
}

int node_count(const struct node *node, long least, long *count, struct error *err)
{
    if (!node)
        return 0;
    *count = text_count(node->text);
    if (node->kind != NODE_NULL && *count < least)
        return node_fail(node, err, "expected a whole number from %ld up", least);
    return 0;
}

int node_duration(const struct node *node, long *seconds, struct error *err)
{
    if (!node)
        return 0;
    *seconds = UNKNOWN;
    if (node->kind == NODE_NULL)
        return 0;
    if (node_scalar(node, err) < 0)
        return -1;
    return duration_parse(node->text, seconds, err) < 0 ? node_blame(node, err) : 0;
}

int node_choice(const struct node *node, const char *choices, long *index, struct error *err)
{
    AUTO(strv) struct strv known = {0};

    if (!node)
        return 0;
    *index = UNKNOWN;
    if (node->kind == NODE_NULL)
        return 0;
    if (node_scalar(node, err) < 0)
        return -1;
    strv_split(&known, choices, " ");
    VEC_EACH (choice, &known)
        if (strcmp(*choice, node->text) == 0)
            *index = choice - known.items;
    if (*index != UNKNOWN)
        return 0;
    fail_unknown(err, "value", node->text, &known);
    return node_blame(node, err);
}
