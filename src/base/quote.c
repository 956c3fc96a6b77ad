#include "base/quote.h"

#include <ctype.h>
#include <string.h>

static bool is_plain(const char *word)
{
    /* Unquoted, NAME=VALUE in first place would be an assignment. */
    const char *safe = *word == '-' ? "_-+.,/:@%=" : "_-+.,/:@";

    for (const char *at = word; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr(safe, *at))
            return false;
    return *word;
}

void quote_word(struct buf *out, const char *word)
{
    if (is_plain(word)) {
        buf_puts(out, word);
        return;
    }
    buf_putc(out, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            buf_puts(out, "'\\''");
        else if (*word == '\r') /* sbatch refuses a script that has CR LF anywhere */
            buf_puts(out, "\r''");
        else
            buf_putc(out, *word);
    }
    buf_putc(out, '\'');
}

void quote_words(struct buf *out, const struct strv *words)
{
    for (size_t i = 0; i < words->count; i++) {
        if (i)
            buf_putc(out, ' ');
        quote_word(out, words->items[i]);
    }
}

char *quoted(const char *word)
{
    struct buf text = {0};

    quote_word(&text, word);
    return buf_take(&text);
}
