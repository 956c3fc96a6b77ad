#include "launch/command_text.h"

#include <string.h>

#include "base/quote.h"
#include "base/text.h"

static void put_option(struct buf *text, const char *option)
{
    static const char *const left_out[] = {"--result",  "--archive", "--detach",
                                           "--key",     "--lease",   "--artifact-name",
                                           "--dry-run", "--ssh",     "--send"};
    AUTO_FREE char *name = xstrdup(option);
    char *value = name;

    strsep(&value, "=");
    for (size_t i = 0; i < COUNT_OF(left_out); i++)
        if (text_same(name, left_out[i]))
            return;
    buf_printf(text, " %s", name);
    if (!value)
        return;
    if (text_same(name, "--env") || text_same(name, "--secret"))
        value[strcspn(value, "=")] = '\0';
    buf_putc(text, *value == '-' ? '=' : ' ');
    quote_word(text, value);
}

char *command_text(const char *verb, const struct strv *options, const struct strv *operands,
                   const struct strv *command)
{
    struct buf text = {0};

    buf_printf(&text, "slurm-ci %s", verb);
    VEC_EACH (option, options)
        put_option(&text, *option);
    buf_puts(&text, operands->count ? " " : "");
    quote_words(&text, operands);
    buf_puts(&text, command->count ? " -- " : "");
    quote_words(&text, command);
    return buf_take(&text);
}
