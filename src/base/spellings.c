#include "base/spellings.h"

#include <ctype.h>
#include <jansson.h>
#include <openssl/evp.h>
#include <string.h>
#include <sys/param.h>

#include "base/quote.h"
#include "base/text.h"

enum {
    BASE64_MIN = 8,
    BASE64_LINE = 76
};

#define TRACED_IN_QUOTES "!\"$&'()*;<>?[\\]^`{|}"
#define SHELL_SPECIAL " !\"$&'()*,;<>?[\\]^`{|}"

static void put_backslashed(struct buf *out, unsigned char byte)
{
    buf_putc(out, '\\');
    buf_putc(out, byte == '\t' ? 't' : (char)byte);
}

static void put_entity(struct buf *out, unsigned char byte)
{
    static const char characters[] = "&<>\"'";
    static const char *const names[] = {"amp", "lt", "gt", "quot", "apos"};

    buf_printf(out, "&%s;", names[strchr(characters, byte) - characters]);
}

static const struct quoting {
    const char *special;
    void (*put)(struct buf *out, unsigned char byte);
    bool in_octal; /* for bytes beyond ASCII */
} quotings[] = {
    {"\\'\t", put_backslashed},       /* bash's $'...', and Python */
    {"\\'\t", put_backslashed, true}, /* the same in the C locale */
    {"\\\"\t", put_backslashed},      /* JSON */
    {"\\\"$`", put_backslashed},      /* export -p */
    {SHELL_SPECIAL, put_backslashed}, /* printf %q */
    {"&<", put_entity},
    {"&<>", put_entity},
    {"&<>\"", put_entity},
    {"&<>\"'", put_entity},
};

static char *spell(const char *line, const struct quoting *quoting)
{
    struct buf out = {0};

    for (const unsigned char *at = (const unsigned char *)line; *at; at++) {
        if (strchr(quoting->special, *at))
            quoting->put(&out, *at);
        else if (*at > 0x7f && quoting->in_octal)
            buf_printf(&out, "\\%03o", *at);
        else
            buf_putc(&out, (char)*at);
    }
    return buf_take(&out);
}

static char *in_address(const char *line)
{
    struct buf out = {0};

    for (const unsigned char *at = (const unsigned char *)line; *at; at++)
        buf_printf(&out, isalnum(*at) || strchr("-._~", *at) ? "%c" : "%%%02X", *at);
    return buf_take(&out);
}

/* As Python writes JSON: \u and small hexadecimal digits for all beyond ASCII. */
static char *in_ascii_json(const char *line)
{
    json_t *string = json_string(line);
    AUTO_FREE char *text = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);

    json_decref(string);
    if (!text)
        return xstrdup(line);
    for (char *at = text; (at = strchr(at, '\\')); at += 2)
        for (size_t i = 2; at[1] == 'u' && i < 6; i++)
            at[i] = (char)tolower((unsigned char)at[i]);
    return xstrndup(text + 1, strlen(text) - 2);
}

/* As `set -x` shows a variable without quotes: each word in the quotes that it needs. */
static char *traced_by_word(const char *line, bool in_c_locale)
{
    static const struct quoting octal = {"\\'", put_backslashed, true};
    AUTO(strv) struct strv words = {0};

    strv_split(&words, line, " \t");
    VEC_EACH (word, &words) {
        AUTO_FREE char *escaped = spell(*word, &octal);
        AUTO_FREE char *ascii = spell(*word, &(struct quoting){"\\'", put_backslashed});

        if (in_c_locale && !text_same(escaped, ascii))
            replace(word, xasprintf("$'%s'", escaped));
        else if (strpbrk(*word, TRACED_IN_QUOTES) || strchr("#~", **word))
            replace(word, quoted(*word));
    }
    AUTO_FREE char *text = strv_join(&words, " ");
    const char *start = text + (text_starts(text, "$'") ? 2 : *text == '\'');
    return xstrndup(start, strlen(start) - text_ends(start, "'"));
}

/* `set -x` puts its own quotes around any of them. */
static void add(struct strv *spellings, char *owned)
{
    AUTO_FREE char *word = quoted(owned);

    strv_push_owned(spellings, owned);
    if (*word == '\'')
        strv_push_owned(spellings, xstrndup(word + 1, strlen(word) - 2));
}

void spellings_of_line(const char *line, struct strv *spellings)
{
    add(spellings, xstrdup(line));
    add(spellings, text_line(line, 3 * strlen(line) + 4));
    add(spellings, in_address(line));
    add(spellings, in_ascii_json(line));
    strv_push_owned(spellings, traced_by_word(line, false));
    strv_push_owned(spellings, traced_by_word(line, true));
    for (size_t i = 0; i < COUNT_OF(quotings); i++)
        add(spellings, spell(line, &quotings[i]));
}

void spellings_in_base64(const char *text, struct strv *spellings)
{
    for (size_t before = 0; before < 3 && strlen(text) >= BASE64_MIN; before++) {
        AUTO_FREE char *shifted = xasprintf("%*s%s", (int)before, "", text);
        size_t length = strlen(shifted);
        AUTO_FREE char *digits = xcalloc(2 * length, 1);
        size_t first = (before * 4 + 2) / 3;
        size_t end = length * 4 / 3;

        EVP_EncodeBlock((unsigned char *)digits, (unsigned char *)shifted, (int)length);
        strv_push_owned(spellings, xstrndup(digits + first, end - first));
        /* As base64(1) breaks it into lines. */
        for (size_t at = 0; !before && at + BASE64_MIN <= end; at += BASE64_LINE)
            strv_push_owned(spellings, xstrndup(digits + at, MIN(end - at, BASE64_LINE)));
    }
}
