#include "archive/lookup.h"

#include <search.h>
#include <string.h>

#include "base/strmap.h"

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const struct pair *)a)->key, ((const struct pair *)b)->key);
}

static struct pair *find(const struct lookup_table *table, const char *key)
{
    struct pair **found = tfind(&(struct pair){(char *)key}, &table->root, compare_keys);

    return found ? *found : NULL;
}

const char *lookup_get(const struct lookup_table *table, const char *key)
{
    const struct pair *pair = find(table, key);

    return pair ? pair->value : NULL;
}

void lookup_set(struct lookup_table *table, const char *key, const char *value)
{
    struct pair *pair = find(table, key);

    if (!pair) {
        pair = xcalloc(1, sizeof(*pair));
        pair->key = xstrdup(key);
        must(tsearch(pair, &table->root, compare_keys));
    }
    replace(&pair->value, xstrdup(value));
}

static void free_pair(void *item)
{
    struct pair *pair = item;

    free(pair->key);
    free(pair->value);
    free(pair);
}

void lookup_table_clear(struct lookup_table *table)
{
    tdestroy(table->root, free_pair);
    table->root = NULL;
}
