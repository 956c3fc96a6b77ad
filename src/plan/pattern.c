#include "plan/pattern.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/buf.h"
#include "base/text.h"

enum {
    PATTERN_BYTES_MAX = 256
};

/* Each of these translates one item to a POSIX expression, and returns what follows it. */

static const char *add_stars(struct buf *out, const char *at, bool starts_folder)
{
    size_t stars = strspn(at, "*");
    bool any_folders = stars > 1 && starts_folder && at[stars] == '/';

    buf_puts(out, any_folders ? "(.*/)?" : stars > 1 ? ".*" : "[^/]*");
    return at + stars + any_folders;
}

static const char *add_character(struct buf *out, const char *at)
{
    size_t length = MAX(utf8_length(at, strlen(at)), 1);

    if (length > 1)
        buf_printf(out, "(%.*s)", (int)length, at);
    else
        buf_printf(out, "%s%c", strchr(".[\\()*+?{|^$", *at) ? "\\" : "", *at);
    return at + length;
}

static const char *add_set(struct buf *out, const char *at, struct error *err)
{
    size_t length = 1;

    while (isalnum((unsigned char)at[length]) || (at[length] && strchr("-_", at[length])))
        length++;
    if (length == 1 || at[length] != ']') {
        fail(err, "[...] takes letters, digits and ranges; write '\\[' for the bracket itself");
        return NULL;
    }
    buf_add(out, at, length + 1);
    return at + length + 1;
}

static int translate(struct buf *out, const char *text, struct error *err)
{
    for (const char *at = text; *at;) {
        if (*at == '*') {
            at = add_stars(out, at, at == text || at[-1] == '/');
            continue;
        }
        if (*at == '?' || *at == '+')
            return fail(err, "'%c' repeats the character before it; write '\\%c' for itself", *at,
                        *at);
        at = *at == '[' ? add_set(out, at, err) : add_character(out, at + (*at == '\\' && at[1]));
        if (!at)
            return -1;
        if (*at == '?' || *at == '+')
            buf_putc(out, *at++);
    }
    return 0;
}

int patterns_add(struct patterns *patterns, const char *text, struct error *err)
{
    AUTO(buf) struct buf expression = {0};
    struct pattern pattern = {.negative = *text == '!'};

    if (strlen(text) > PATTERN_BYTES_MAX)
        return fail(err, "a pattern has at most %d bytes", PATTERN_BYTES_MAX);
    if (text_starts(text + pattern.negative, "./") || text[pattern.negative] == '/' ||
        text_ends(text, "/"))
        return fail(err, "'%s' can never match: write a folder as in 'src/**'", text);
    buf_putc(&expression, '^');
    if (translate(&expression, text + pattern.negative, err) < 0)
        return fail_context(err, "in '%s'", text);
    buf_putc(&expression, '$');
    if (regcomp(&pattern.regex, expression.data, REG_EXTENDED | REG_NOSUB) != 0)
        return fail(err, "in '%s': a range in [...] is not in order", text);
    *VEC_PUSH(patterns) = pattern;
    return 0;
}

bool patterns_match(const struct patterns *patterns, const char *name)
{
    for (size_t i = patterns->count; i--;)
        if (regexec(&patterns->items[i].regex, name, 0, NULL, 0) == 0)
            return !patterns->items[i].negative;
    return false;
}

void patterns_clear(struct patterns *patterns)
{
    VEC_EACH (pattern, patterns)
        regfree(&pattern->regex);
    free(patterns->items);
    *patterns = (struct patterns){0};
}
