/* A map of strings for as many keys as a tree has files. All zeros is an empty one. */
#pragma once

struct lookup_table {
    void *root;
};

/* NULL where the key is missing. */
const char *lookup_get(const struct lookup_table *table, const char *key);
/* Copies both. */
void lookup_set(struct lookup_table *table, const char *key, const char *value);
void lookup_table_clear(struct lookup_table *table);
