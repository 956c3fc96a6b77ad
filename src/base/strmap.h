/* A small map of owned strings that keeps its order. All zeros is an empty one. */
#pragma once

#include "base/alloc.h"

struct pair {
    char *key;
    char *value;
};

struct strmap {
    struct pair *items;
    size_t count;
};

/* A NULL value removes the key. */
void strmap_set(struct strmap *map, const char *key, const char *value);
/* Sets it from NAME=VALUE; a bare NAME removes the key. */
void strmap_assign(struct strmap *map, const char *assignment);
/* NULL where the key is missing. */
const char *strmap_get(const struct strmap *map, const char *key);
void strmap_merge(struct strmap *map, const struct strmap *over);
void strmap_clear(struct strmap *map);
