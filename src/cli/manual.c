#include "cli/manual.h"

#include <ctype.h>
#include <string.h>

#include "base/template.h"
#include "base/text.h"
#include "config.h"

/* Appends text so that roff prints it as it is, and what is copied from the page can be run. */
static void add_text(struct buf *page, const char *text)
{
    if (*text == '.')
        buf_puts(page, "\\&");
    for (; *text; text++) {
        const char *special = *text == '\\'   ? "\\e"
                              : *text == '-'  ? "\\-"
                              : *text == '\'' ? "\\(aq"
                              : *text == '`'  ? "\\(ga"
                              : *text == '~'  ? "\\(ti"
                              : *text == '^'  ? "\\(ha"
                                              : NULL;

        if (special)
            buf_puts(page, special);
        else
            buf_putc(page, *text);
    }
}

/* Appends each line of `text` between `before` and `after`, which are roff. */
static void add_lines(struct buf *page, const char *before, const char *text, const char *after)
{
    AUTO(strv) struct strv lines = {0};

    strv_split(&lines, text_or(text, ""), "\n");
    VEC_EACH (line, &lines) {
        buf_puts(page, before);
        add_text(page, *line);
        buf_puts(page, after);
    }
}

static char *upper_case(const char *text)
{
    char *upper = must(xstrdup(text));

    for (char *at = upper; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return upper;
}

static void add_group(struct buf *page, const struct option_group *group)
{
    AUTO_FREE char *title = upper_case(group->title);

    add_lines(page, ".SH ", title, "\n");
    for (const struct option_spec *spec = group->options; spec->name; spec++) {
        buf_puts(page, ".TP\n");
        if (spec->letter)
            buf_printf(page, "\\fB\\-%c\\fR, ", spec->letter);
        add_lines(page, "\\fB\\-\\-", spec->name, "\\fR");
        add_lines(page, " \\fI", spec->value, "\\fR");
        add_lines(page, "\n", spec->help, "\n");
    }
}

char *manual_name(const struct command *command)
{
    char *name = xasprintf("slurm-ci-%s", command->name);

    for (char *space = name; (space = strchr(space, ' '));)
        *space = '-';
    return name;
}

char *manual_overview(const struct command *const *list)
{
    AUTO(strmap) struct strmap values = {0};
    AUTO(buf) struct buf entries = {0};
    struct buf page = {0};

    for (; *list; list++) {
        AUTO_FREE char *name = manual_name(*list);

        add_lines(&entries, entries.length ? "\n.TP\n.BR " : ".TP\n.BR ", name, " (1)");
        add_lines(&entries, "\n", (*list)->summary, "");
    }
    strmap_set(&values, "COMMANDS", buf_text(&entries));
    strmap_set(&values, "PACKAGE", PACKAGE_STRING);
    template_render(&page, "manual.roff", &values);
    return buf_take(&page);
}

char *manual_page(const struct command *command)
{
    AUTO_FREE char *name = manual_name(command);
    AUTO_FREE char *title = upper_case(name);
    AUTO_FREE char *form = xasprintf("\\fBslurm\\-ci %s\\fR ", command->name);
    struct buf page = {0};

    add_lines(&page, ".TH ", title, " 1 \"\" \"" PACKAGE_STRING "\"\n.nh\n.ad l\n");
    add_lines(&page, ".SH NAME\n", name, " \\- ");
    add_lines(&page, "", command->summary, "\n.SH SYNOPSIS\n.nf\n");
    add_lines(&page, form, command->usage, "\n");
    buf_puts(&page, ".fi\n.SH DESCRIPTION\n");
    add_lines(&page, ".PP\n", command->description, "\n");
    for (size_t i = 0; i < OPTION_GROUPS_MAX && command->groups[i].title; i++)
        add_group(&page, &command->groups[i]);
    buf_puts(&page, ".SH EXAMPLES\n.EX\n");
    add_lines(&page, "", command->examples, "\n");
    buf_puts(&page, ".EE\n.SH SEE ALSO\n.BR slurm\\-ci (1)\n");
    return buf_take(&page);
}
