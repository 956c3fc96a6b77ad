/* A YAML document as a tree of text, and typed values from it. Errors start with "line N". */
#pragma once

#include "base/error.h"
#include "base/strv.h"

enum yaml_node_kind {
    NODE_NULL,
    NODE_TEXT,
    NODE_LIST,
    NODE_MAP
};

struct yaml_node {
    enum yaml_node_kind kind;
    long line;
    char *key; /* in its map; an item of a list has the list's */
    char *text;
    bool quoted;
    VEC(struct yaml_node) children;
};

struct yaml_node_span {
    const struct yaml_node *items;
    size_t count;
};

void yaml_node_clear(struct yaml_node *node);

/* The entry of a map, or NULL. `map` may be NULL or no map. */
const struct yaml_node *yaml_node_get(const struct yaml_node *map, const char *key);
/* Missing, null, or a key with nothing after it. */
bool yaml_node_is_empty(const struct yaml_node *node);
/* The items of a list; one value counts as a list of one. */
struct yaml_node_span yaml_node_items(const struct yaml_node *node);
/* Appends the keys of a map, which may be NULL. */
void yaml_node_keys(const struct yaml_node *map, struct strv *keys);

/* Both return -1. The first puts the node's line and key before the text that is in `err`. */
int yaml_node_locate_error(const struct yaml_node *node, struct error *err);
#define yaml_node_fail(node, err, ...) (fail(err, __VA_ARGS__), yaml_node_locate_error(node, err))
/* "unknown WHAT 'word'", with the near miss or else the choices. */
int fail_unknown(struct error *err, const char *what, const char *word, const struct strv *known);

/* Requires a map or nothing, whose keys are among the words of `keys` unless that is NULL. */
int yaml_node_map(const struct yaml_node *node, const char *keys, struct error *err);
/* Requires text that is not empty. */
int yaml_node_scalar(const struct yaml_node *node, struct error *err);
/* 1 for true, yes or on; 0 for their opposites; else -1. */
int yaml_node_truth(const struct yaml_node *node);

/* These leave the value alone for a missing node, and make it "not known" for null. */
int yaml_node_text(const struct yaml_node *node, char **text, struct error *err);
int yaml_node_list(const struct yaml_node *node, struct strv *list, struct error *err);
int yaml_node_bool(const struct yaml_node *node, bool *value, struct error *err);
int yaml_node_count(const struct yaml_node *node, long least, long *count, struct error *err);
int yaml_node_duration(const struct yaml_node *node, long *seconds, struct error *err);
/* The place of the text among the words of `choices`. */
int yaml_node_choice(const struct yaml_node *node, const char *choices, long *index,
                     struct error *err);
