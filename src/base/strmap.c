#include "base/strmap.h"

#include <string.h>

static struct pair *find(const struct strmap *map, const char *key)
{
    VEC_EACH (pair, map)
        if (strcmp(pair->key, key) == 0)
            return pair;
    return NULL;
}

void strmap_set(struct strmap *map, const char *key, const char *value)
{
    struct pair *pair = find(map, key);

    if (pair && value) {
        replace(&pair->value, xstrdup(value));
    } else if (value) {
        *VEC_PUSH(map) = (struct pair){xstrdup(key), xstrdup(value)};
    } else if (pair) {
        free(pair->key);
        free(pair->value);
        map->count--;
        memmove(pair, pair + 1, (size_t)(map->items + map->count - pair) * sizeof(*pair));
    }
}

void strmap_assign(struct strmap *map, const char *assignment)
{
    size_t length = strcspn(assignment, "=");
    AUTO_FREE char *key = xstrndup(assignment, length);

    strmap_set(map, key, assignment[length] ? assignment + length + 1 : NULL);
}

const char *strmap_get(const struct strmap *map, const char *key)
{
    const struct pair *pair = find(map, key);

    return pair ? pair->value : NULL;
}

void strmap_merge(struct strmap *map, const struct strmap *over)
{
    size_t own = map->count; /* the keys of `over` cannot meet each other */

    VEC_EACH (pair, over) {
        struct pair *old = find(&(struct strmap){map->items, own}, pair->key);

        if (old)
            replace(&old->value, xstrdup(pair->value));
        else
            *VEC_PUSH(map) = (struct pair){xstrdup(pair->key), xstrdup(pair->value)};
    }
}

void strmap_clear(struct strmap *map)
{
    VEC_EACH (pair, map) {
        free(pair->key);
        free(pair->value);
    }
    free(map->items);
    *map = (struct strmap){0};
}
