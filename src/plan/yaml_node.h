/* A YAML document as a tree of text, and typed values from it. Errors start with "line N". */
#pragma once

#include "base/error.h"
#include "base/strv.h"

enum node_kind {
    NODE_NULL,
    NODE_TEXT,
    NODE_LIST,
    NODE_MAP
};

struct node {
    enum node_kind kind;
    long line;
    char *key; /* in its map; an item of a list has the list's */
    char *text;
    bool quoted;
    VEC(struct node) children;
};

struct node_span {
    const struct node *items;
    size_t count;
};

void node_clear(struct node *node);

/* The entry of a map, or NULL. `map` may be NULL or no map. */
const struct node *node_get(const struct node *map, const char *key);
/* Missing, null, or a key with nothing after it. */
bool node_is_empty(const struct node *node);
/* The items of a list; one value counts as a list of one. */
struct node_span node_items(const struct node *node);
/* Appends the keys of a map, which may be NULL. */
void node_keys(const struct node *map, struct strv *keys);

/* Both return -1. The first puts the node's line and key before the text that is in `err`. */
int node_blame(const struct node *node, struct error *err);
#define node_fail(node, err, ...) (fail(err, __VA_ARGS__), node_blame(node, err))
/* "unknown WHAT 'word'", with the near miss or else the choices. */
int fail_unknown(struct error *err, const char *what, const char *word, const struct strv *known);

/* Requires a map or nothing, whose keys are among the words of `keys` unless that is NULL. */
int node_map(const struct node *node, const char *keys, struct error *err);
/* Requires text that is not empty. */
int node_scalar(const struct node *node, struct error *err);
/* 1 for true, yes or on; 0 for their opposites; else -1. */
int node_truth(const struct node *node);

/* These leave the value alone for a missing node, and make it "not known" for null. */
int node_text(const struct node *node, char **text, struct error *err);
int node_list(const struct node *node, struct strv *list, struct error *err);
int node_bool(const struct node *node, bool *value, struct error *err);
int node_count(const struct node *node, long least, long *count, struct error *err);
int node_duration(const struct node *node, long *seconds, struct error *err);
/* The place of the text among the words of `choices`. */
int node_choice(const struct node *node, const char *choices, long *index, struct error *err);
