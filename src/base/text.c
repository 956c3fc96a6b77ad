#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/buf.h"
#include "base/escape.h"

bool text_same(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix)
{
    size_t length = strlen(text);

    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

const char *text_or(const char *text, const char *fallback)
{
    return text && *text ? text : fallback;
}

char *text_trim(char *text)
{
    size_t start = strspn(text, " \t\r\n");
    size_t end = strlen(text);

    while (end > start && isspace((unsigned char)text[end - 1]))
        end--;
    memmove(text, text + start, end - start);
    text[end - start] = '\0';
    return text;
}

long text_count(const char *text)
{
    char *end;

    if (!text || !isdigit((unsigned char)*text))
        return UNKNOWN;
    errno = 0;
    long value = strtol(text, &end, 10);
    return errno || *end ? UNKNOWN : value;
}

size_t text_identifier_length(const char *text)
{
    size_t length = 0;

    if (isdigit((unsigned char)*text))
        return 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

bool text_is_identifier(const char *text)
{
    return *text && !text[text_identifier_length(text)];
}

enum {
    WORD_MAX = 48
};

/* Edits, where swapping two neighbours is one. */
static size_t distance(const char *a, const char *b)
{
    size_t rows = strlen(a);
    size_t columns = strlen(b);
    size_t d[WORD_MAX + 1][WORD_MAX + 1] = {0};

    if (rows > WORD_MAX || columns > WORD_MAX)
        return WORD_MAX;
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                d[i][j] = i + j;
                continue;
            }
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            d[i][j] = MIN(MIN(d[i - 1][j], d[i][j - 1]) + 1, d[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                d[i][j] = MIN(d[i][j], d[i - 2][j - 2] + 1);
        }
    }
    return d[rows][columns];
}

const char *text_nearest(const char *word, const struct strv *candidates)
{
    size_t best = MIN(strlen(word) / 3, 3) + 2;
    const char *nearest = NULL;

    VEC_EACH (candidate, candidates) {
        size_t edits = distance(word, *candidate);

        if (edits < best && edits < strlen(*candidate)) {
            best = edits;
            nearest = *candidate;
        }
    }
    return nearest;
}

size_t utf8_length(const char *bytes, size_t available)
{
    static const unsigned smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (const unsigned char *)bytes;

    if (!available)
        return 0;
    if (*at < 0x80)
        return 1;
    size_t length = *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : 2;
    if (*at < 0xc0 || *at > 0xf4 || length > available)
        return 0;
    unsigned code = *at & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

char *text_utf8(const char *bytes, size_t length)
{
    struct buf text = {0};

    for (size_t at = 0; at < length;) {
        size_t size = bytes[at] ? utf8_length(bytes + at, length - at) : 0;

        if (size)
            buf_add(&text, bytes + at, size);
        else
            buf_puts(&text, "\xef\xbf\xbd");
        at += size ? size : 1;
    }
    return buf_take(&text);
}

char *text_line(const char *text, size_t max)
{
    char *line = text_utf8(text, strnlen(text, max + 4));

    for (unsigned char *at = (unsigned char *)line; *at; at++) {
        if (escape_is_c1(at[0], at[1]))
            at[0] = at[1] = ' ';
        if (*at < ' ' || *at == 0x7f)
            *at = ' ';
    }
    if (strlen(line) > max) {
        size_t end = max - 3;

        while (end && (line[end] & 0xc0) == 0x80)
            end--;
        memcpy(line + end, "...", 4);
    }
    return line;
}

char *text_inert(const char *text, size_t max)
{
    char *line = text_line(text, max);

    for (char *at = line; (at = strstr(at, "##["));)
        at[1] = ' ';
    return line;
}

char *text_slug(const char *text)
{
    char *slug = xstrdup(text_or(text, "_"));

    for (char *at = slug; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '_' && *at != '.')
            *at = '-';
    if (*slug == '.' || *slug == '-')
        *slug = '_';
    return slug;
}
