#include "checks/cause_line.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "result/result.h"

enum {
    LABEL_MAX = 80,
    LEAD_MAX = 250 /* of a line, before the words that it is known by */
};

/* Of srun's and ctest's "3: ", Open MPI's "[1,3]<stderr>:" and "[host:99] ", Hydra's "[3] " and
 * torchrun's "[rank3]: "; else 0. */
static size_t label_length(const char *text)
{
    const char *at = text;

    if (*at == '[') {
        while (at - text < LABEL_MAX && *at && !strchr("] /", *at))
            at++;
        if (*at != ']' || !isdigit((unsigned char)at[-1]))
            return 0;
        at += 1 + (text_starts(at, "]<stderr>") || text_starts(at, "]<stdout>") ? 8 : 0);
        at += *at == ':';
        return (size_t)(at - text) + (*at == ' ' && at[-2] != '>');
    }
    while (*at == ' ')
        at++;
    if (!isdigit((unsigned char)*at))
        return 0;
    while (isdigit((unsigned char)*at))
        at++;
    return at[0] == ':' && at[1] == ' ' ? (size_t)(at + 2 - text) : 0;
}

size_t cause_numbered_voice(const char *digits)
{
    return 1 + strtoul(digits, NULL, 10) % NUMBERED_VOICES;
}

static size_t voice_of(const char *label, size_t length)
{
    unsigned sum = 0;

    if (*label != '[')
        return cause_numbered_voice(label);
    for (size_t i = 0; i < length; i++)
        sum = sum * 31 + (unsigned char)label[i];
    return 1 + NUMBERED_VOICES + sum % NAMED_VOICES;
}

void cause_line_read(struct cause_line *line, const struct log_lines *window)
{
    *line = (struct cause_line){
        .number = window->line_feeds + 1, .text = window->text, .whole = !window->continued};
    for (size_t length; line->whole && (length = label_length(line->text)); line->text += length)
        if (line->text == window->text)
            line->voice = voice_of(line->text, length);
    for (; *line->text == ' ' || *line->text == '\t'; line->text++)
        line->indented = true;
    kind_find(&line->match, line->text, window->length - (size_t)(line->text - window->text),
              line->whole);
}

const char *cause_undecorated(const char *text)
{
    return text + strspn(text, "=*> ");
}

char *cause_shorten(const char *workspace, const char *text, size_t max)
{
    size_t length = strlen(text_or(workspace, ""));
    AUTO(buf) struct buf out = {0};

    for (const char *at = text; *at && out.length <= max; at++) {
        if (length > 1 && text_starts(at, workspace) && at[length] == '/' &&
            (at == text || !isalnum((unsigned char)at[-1]) || at[-1] == 'I'))
            at += length;
        else
            buf_putc(&out, *at);
    }
    return text_trim(text_line(buf_text(&out), max));
}

/* A long line is cut only before our own words, and so not within a secret. */
char *cause_quote(const char *workspace, const struct cause_line *line, size_t max)
{
    const struct kind_match *match = &line->match;
    size_t lead_max = LEAD_MAX + strlen(text_or(workspace, ""));
    AUTO(buf) struct buf text = {0};

    if (match->kind->form)
        kind_put_form(&text, match->kind->form, match);
    else if (!line->whole || (size_t)(match->key - line->text) > lead_max)
        buf_printf(&text, "...%s", match->key);
    else
        buf_puts(&text, cause_undecorated(line->text));
    return cause_shorten(workspace, buf_text(&text), max);
}

void cause_append(char **text, const char *separator, const char *more)
{
    AUTO_FREE char *joined = xasprintf("%s%s%s", text_or(*text, ""),
                                       text_or(*text, NULL) && *more ? separator : "", more);

    replace(text, text_line(joined, CAUSE_MAX));
}
