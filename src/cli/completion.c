#include "cli/completion.h"

#include "base/quote.h"
#include "base/template.h"
#include "base/text.h"

/* Each script has the tables as arrays, a row on each line. */
static void add_row(struct buf *table, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buf_puts(table, i ? " " : table->length ? "\n        " : "");
        quote_word(table, words[i]);
    }
}

static void add_option(struct buf *table, const struct command *command,
                       const struct option_spec *spec)
{
    const char *kind = spec->kind == OPTION_FLAG   ? "flag"
                       : spec->kind == OPTION_PATH ? "path"
                                                   : "text";
    const char letter[] = {spec->letter, '\0'};
    const char *row[] = {command->name, spec->name, letter, kind, text_or(spec->value, ""),
                         spec->help};

    add_row(table, row, COUNT_OF(row));
}

char *completion_script(const struct command *const *list, const char *shell, struct error *err)
{
    static const struct option_spec help = {"help", 0, OPTION_FLAG, NULL, "show the help"};
    AUTO_FREE char *name = xasprintf("completion.%s", shell);
    AUTO(strmap) struct strmap values = {0};
    AUTO(buf) struct buf names = {0};
    AUTO(buf) struct buf options = {0};
    struct buf script = {0};

    if (!text_same(shell, "bash") && !text_same(shell, "zsh")) {
        fail(err, "there are completions for bash and zsh, not for '%s'", shell);
        return NULL;
    }
    for (; *list; list++) {
        const struct command *command = *list;
        const char *row[] = {command->name, command->summary};

        add_row(&names, row, COUNT_OF(row));
        for (size_t i = 0; i < OPTION_GROUPS_MAX && command->groups[i].title; i++)
            for (const struct option_spec *spec = command->groups[i].options; spec->name; spec++)
                add_option(&options, command, spec);
        add_option(&options, command, &help);
    }
    strmap_set(&values, "COMMANDS", buf_text(&names));
    strmap_set(&values, "OPTIONS", buf_text(&options));
    template_render(&script, name, &values);
    return buf_take(&script);
}
