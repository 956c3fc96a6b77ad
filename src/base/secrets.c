#include "base/secrets.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/buf.h"
#include "base/digest.h"
#include "base/quote.h"
#include "base/random.h"
#include "base/text.h"

enum {
    WORD_MAX = 3,
    HEAD_BYTES = 12,
};

#define SHAPE_OF struct secret_digest
static const struct field line_fields[] = {
    FIELD(LONG, length),
    FIELD(LONG, head_sum),
    FIELD(TEXT, head),
    FIELD(TEXT, whole),
};
static const struct shape line_shape = SHAPE(line_fields);
#undef SHAPE_OF

#define SHAPE_OF struct secrets
static const struct field secrets_fields[] = {
    FIELD(TEXT, salt),
    FIELD(VEC, lines, .shape = &line_shape),
};
const struct shape secrets_shape = SHAPE(secrets_fields);
#undef SHAPE_OF

static long sum_of(const char *bytes, size_t length)
{
    unsigned sum = 0;

    for (size_t i = 0; i < length; i++)
        sum = sum * 31 + (unsigned char)bytes[i];
    return sum % 251;
}

static char *salted(const struct secrets *secrets, const char *bytes, size_t length)
{
    struct digest digest = {0};

    digest_add(&digest, secrets->salt, strlen(secrets->salt));
    digest_add(&digest, bytes, length);
    return digest_finish(&digest);
}

static void add_line(struct secrets *secrets, const char *text, size_t length)
{
    AUTO_FREE char *whole = salted(secrets, text, length);

    VEC_EACH (line, &secrets->lines)
        if (text_same(line->whole, whole))
            return;
    struct secret_digest *line = shape_push(&line_shape, &secrets->lines);
    line->length = (long)length;
    line->head_sum = sum_of(text, MIN(length, HEAD_BYTES));
    line->head = salted(secrets, text, MIN(length, HEAD_BYTES));
    line->whole = STEAL(whole);
}

void secrets_add(struct secrets *secrets, const char *value)
{
    AUTO(strv) struct strv lines = {0};

    if (!secrets->salt)
        secrets->salt = random_token(16);
    strv_split(&lines, value, "\r\n");
    VEC_EACH (line, &lines) {
        if (!*text_trim(*line))
            continue;
        AUTO_FREE char *shown = text_line(*line, 3 * strlen(*line) + 4);
        AUTO_FREE char *word = quoted(*line);

        add_line(secrets, *line, strlen(*line));
        add_line(secrets, shown, strlen(shown));
        if (*word == '\'')
            add_line(secrets, word + 1, strlen(word) - 2);
    }
}

static bool has_digest(const struct secrets *secrets, const char *bytes, size_t length,
                       const char *wanted)
{
    AUTO_FREE char *digest = salted(secrets, bytes, length);

    return text_same(digest, wanted);
}

static bool splits_word(const char *text, const char *at)
{
    return at > text && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)*at);
}

/* How many of the `left` bytes at `at` are that line; 0 for none. */
static size_t match(const struct secrets *secrets, const struct secret_digest *line,
                    const char *text, const char *at, size_t left)
{
    size_t length = (size_t)line->length;
    size_t head = MIN(length, HEAD_BYTES);

    if (!secrets->salt || line->length < 1 || left < head || sum_of(at, head) != line->head_sum ||
        (length <= WORD_MAX && (splits_word(text, at) || splits_word(text, at + length))) ||
        !has_digest(secrets, at, head, line->head))
        return 0;
    if (left >= length && has_digest(secrets, at, length, line->whole))
        return length;
    const char *cut = memmem(at + head, MIN(left, length + 2) - head, "...", 3);
    if (cut)
        return (size_t)(cut - at);
    return left < length ? left : 0;
}

char *secrets_hide(const struct secrets *secrets, const char *text)
{
    size_t length = strlen(text);
    size_t hidden_to = 0;
    struct buf out = {0};

    /* Also inside one that is hidden already, since two may overlap. */
    for (size_t i = 0; i < length; i++) {
        size_t found = 0;

        VEC_EACH (line, &secrets->lines) {
            size_t matched = match(secrets, line, text, text + i, length - i);

            found = MAX(found, matched);
        }
        if (i >= hidden_to)
            buf_add(&out, found ? SECRET_MASK : text + i, found ? strlen(SECRET_MASK) : 1);
        hidden_to = MAX(hidden_to, i + found);
    }
    return buf_take(&out);
}

void secrets_clear(struct secrets *secrets)
{
    shape_clear(&secrets_shape, secrets);
}
