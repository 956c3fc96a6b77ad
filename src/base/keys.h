/* Numbers the distinct tuples of text, from 0 in the order of their first use. */
#pragma once

#include "base/alloc.h"

/* All zeros is an empty one. */
struct keys {
    void *tree;
    long count;
};

/* A NULL part is the same as an empty one. A new tuple gets a number if `add`, else UNKNOWN. */
long keys_number(struct keys *keys, const char *const *parts, size_t count, bool add);
void keys_clear(struct keys *keys);
