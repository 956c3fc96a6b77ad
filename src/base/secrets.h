/* Finding secret values in text without keeping them: only salted digests are stored. */
#pragma once

#include "base/shape.h"

#define SECRET_MASK "***"

/* One line of a value. Its head is its first few bytes, by which a cut one is found. */
struct secret_digest {
    long length;
    long head_sum; /* one byte, which spares most places a digest */
    char *head;
    char *whole;
};

struct secrets {
    char *salt; /* NULL until the first is added */
    VEC(struct secret_digest) lines;
};

extern const struct shape secrets_shape;

/* Adds each line of the value, also as the shell quotes it and as text_line() shows it. */
void secrets_add(struct secrets *secrets, const char *value);
/* `text` with SECRET_MASK for each. A short one is found only as a word of its own, and the start
 * of a long one also where "..." or the end of the text cuts it off. */
char *secrets_hide(const struct secrets *secrets, const char *text);
void secrets_clear(struct secrets *secrets);
