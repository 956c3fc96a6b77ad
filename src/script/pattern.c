#include "script/pattern.h"

#include <ctype.h>
#include <string.h>

#include "base/quote.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* If a variable stands at *at, returns its name and moves past it. */
static char *take_variable(const char **at)
{
    if (**at != '$')
        return NULL;
    bool braces = (*at)[1] == '{';
    const char *name = *at + 1 + braces;
    size_t length = strspn(name, NAME_CHARACTERS);
    if (!length || isdigit((unsigned char)*name) || (braces && name[length] != '}'))
        return NULL;
    *at = name + length + braces;
    return xstrndup(name, length);
}

void pattern_variables(const char *pattern, struct strv *names)
{
    while (*pattern) {
        AUTO_FREE char *name = take_variable(&pattern);

        if (!name)
            pattern++;
        else if (!strv_has(names, name))
            strv_push(names, name);
    }
}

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
        AUTO_FREE char *name = take_variable(&pattern);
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
    AUTO(buf) struct buf text = {0};

    while (*pattern) {
        AUTO_FREE char *name = take_variable(&pattern);
        const char *value = name ? strmap_get(variables, name) : "";

        if (!value)
            return NULL;
        if (!name)
            buf_putc(&text, *pattern++);
        for (; *value; value++) {
            if (escape && strchr("*?[\\", *value))
                buf_putc(&text, '\\');
            buf_putc(&text, *value);
        }
    }
    return buf_take(&text);
}
