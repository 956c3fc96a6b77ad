/* Finding secret values in text without keeping them: only salted digests are stored. A value is
 * found line by line, so masking never adds or removes a line. */
#pragma once

#include "base/buf.h"
#include "base/shape.h"

#define SECRET_MASK "***"

enum {
    SECRET_BYTES_MIN = 4, /* of what is masked in files, where anything shorter is everywhere */
    SECRET_BYTES_MAX = 64 * 1024
};

/* One line of a value, in one spelling. */
struct secret_digest {
    long length;
    long head_sum; /* of its first bytes; spares most places a digest, and finds one that is cut */
    char *whole;
};

struct secrets {
    char *salt; /* NULL until the first is added */
    VEC(struct secret_digest) lines;
};

extern const struct shape secrets_shape;

/* Adds the value in all its spellings (spellings.h), but for lines of under `least` bytes. */
void secrets_add(struct secrets *secrets, const char *value, size_t least);
/* `secrets` may be NULL here and below, for none. */
bool secrets_any(const struct secrets *secrets);
void secrets_clear(struct secrets *secrets);

/* Whether the text starts as the tokens of GitHub and GitLab do. */
bool secret_has_token_prefix(const char *text);

/* A part of some bytes. What is around it shows the secrets that reach into it. */
struct passage {
    const char *bytes;
    size_t length;
    size_t from;
    size_t to;
    bool goes_on;    /* more may follow the bytes */
    bool keeps_size; /* each byte of a secret becomes '*' */
};

/* How many bytes on either side of a passage can matter. */
size_t secrets_reach(const struct secrets *secrets);
/* Appends the passage with SECRET_MASK where a secret starts, and without the rest of it. A short
 * one is found only as a word of its own, and the start of a long one also where "..." or the end
 * cuts it off. Returns how far it came: to `to`, or to where it takes more bytes to tell. */
size_t secrets_mask(const struct secrets *secrets, const struct passage *passage, struct buf *out);
/* The same for a whole text. */
char *secrets_hide(const struct secrets *secrets, const char *text);
/* In place; the text may be NULL. */
void secrets_hide_in(const struct secrets *secrets, char **text);
