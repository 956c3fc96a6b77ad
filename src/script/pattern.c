#include "script/pattern.h"

#include <string.h>

#include "base/quote.h"
#include "plan/variable.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

static size_t wildcard_length(const char *at)
{
    if (*at != '[')
        return *at == '*' || *at == '?';
    size_t inside = strspn(at + 1, NAME_CHARACTERS "-!^.");
    return inside && at[inside + 1] == ']' ? inside + 2 : 0;
}

static void flush_literal(struct buf *out, struct buf *literal)
{
    if (literal->length)
        quote_word(out, literal->data);
    buf_truncate(literal, 0);
}

void pattern_quote(struct buf *out, const char *pattern)
{
    AUTO(buf) struct buf literal = {0};

    while (*pattern) {
        AUTO_FREE char *name = variable_take(&pattern);
        size_t wild = name ? 0 : wildcard_length(pattern);

        if (!name && !wild) {
            buf_putc(&literal, *pattern++);
            continue;
        }
        flush_literal(out, &literal);
        if (name)
            buf_printf(out, "\"${%s-}\"", name);
        buf_add(out, pattern, wild);
        pattern += wild;
    }
    flush_literal(out, &literal);
}

char *pattern_expand(const char *pattern, const struct strmap *variables, bool escape)
{
    return variable_expand(pattern, variables, escape ? "*?[\\" : "");
}

void pattern_split(const char *pattern, struct strv *pieces)
{
    const char *text = pattern;

    while (*pattern) {
        const char *end = pattern;
        char *name = variable_take(&pattern);

        if (!name) {
            pattern++;
            continue;
        }
        strv_push_owned(pieces, xstrndup(text, (size_t)(end - text)));
        strv_push_owned(pieces, name);
        text = pattern;
    }
    strv_push(pieces, text);
}
