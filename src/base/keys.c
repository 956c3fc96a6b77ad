#include "base/keys.h"

#include <search.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"

struct key {
    long number;
    size_t length;
    char *bytes;
};

static int order(const void *left, const void *right)
{
    const struct key *a = left;
    const struct key *b = right;

    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    return memcmp(a->bytes, b->bytes, a->length);
}

long keys_number(struct keys *keys, const char *const *parts, size_t count, bool add)
{
    AUTO(buf) struct buf joined = {0};

    for (size_t i = 0; i < count; i++)
        buf_add(&joined, text_or(parts[i], ""), strlen(text_or(parts[i], "")) + 1);
    struct key wanted = {keys->count, joined.length, joined.data};
    struct key **found = tfind(&wanted, &keys->tree, order);
    if (found || !add)
        return found ? (*found)->number : UNKNOWN;
    struct key *key = xcalloc(1, sizeof(*key));
    *key = wanted;
    key->bytes = buf_take(&joined);
    must(tsearch(key, &keys->tree, order));
    return keys->count++;
}

static void key_destroy(void *key)
{
    free(((struct key *)key)->bytes);
    free(key);
}

void keys_clear(struct keys *keys)
{
    tdestroy(keys->tree, key_destroy);
    *keys = (struct keys){0};
}
