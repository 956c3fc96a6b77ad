#include "cli/help.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

enum {
    WIDTH = 80,
    HELP_COLUMN = 31
};

/* Prints from `column` on, and wraps to that column. */
static void print_wrapped(const char *text, int column)
{
    AUTO(strv) struct strv words = {0};
    int at = column;

    strv_split(&words, text, " ");
    VEC_EACH (word, &words) {
        if (at > column && at + 1 + (int)strlen(*word) > WIDTH)
            at = printf("\n%*s", column, "") - 1;
        at += printf("%s%s", at > column ? " " : "", *word);
    }
    putchar('\n');
}

static void print_option(const struct option_spec *spec)
{
    int at = spec->letter ? printf("  -%c, ", spec->letter) : printf("      ");

    at += printf("--%s%s%s", spec->name, spec->value ? " " : "", text_or(spec->value, ""));
    if (at + 2 > HELP_COLUMN)
        at = printf("\n") - 1;
    printf("%*s", HELP_COLUMN - at, "");
    print_wrapped(spec->help, HELP_COLUMN);
}

void help_overview(const struct command *const *list, const char *prefix)
{
    puts("Usage: slurm-ci COMMAND [OPTIONS]\n\n"
         "Runs a project's tests on a Slurm cluster, and tells GitHub the truth about them.\n\n"
         "Commands:");
    for (; *list; list++)
        if (text_starts((*list)->name, prefix))
            printf("  %-19s %s\n", (*list)->name, (*list)->summary);
    puts("\n'slurm-ci COMMAND --help' shows a command's options and examples, and\n"
         "'slurm-ci --version' the version. To try it without a cluster:\n\n"
         "  slurm-ci sandbox -- slurm-ci submit -p v100 --gpus-per-node 1 -- hostname");
}

void help_command(const struct command *command)
{
    AUTO(strv) struct strv forms = {0};
    AUTO(strv) struct strv paragraphs = {0};
    AUTO(strv) struct strv examples = {0};

    strv_split(&forms, command->usage, "\n");
    for (size_t i = 0; i < forms.count; i++)
        printf("%s slurm-ci %s %s\n", i ? "      " : "Usage:", command->name, forms.items[i]);
    strv_split(&paragraphs, command->description, "\n");
    VEC_EACH (paragraph, &paragraphs) {
        putchar('\n');
        print_wrapped(*paragraph, 0);
    }
    for (size_t i = 0; i < OPTION_GROUPS_MAX && command->groups[i].title; i++) {
        printf("\n%s:\n", command->groups[i].title);
        for (const struct option_spec *spec = command->groups[i].options; spec->name; spec++)
            print_option(spec);
    }
    puts("\nExamples:");
    strv_split(&examples, command->examples, "\n");
    VEC_EACH (example, &examples)
        printf("  %s\n", *example);
}
