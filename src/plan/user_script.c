#include "plan/user_script.h"

#include <string.h>

#include "base/buf.h"
#include "base/text.h"
#include "plan/options.h"
#include "plan/script_options.h"

#define BLANKS " \t\r\v\f"

/* An option's value may stand on the next line, so the words are gathered first. */
struct directives {
    struct strv words;
    VEC(long) lines;
};

static void directives_clear(struct directives *directives)
{
    strv_clear(&directives->words);
    free(directives->lines.items);
}

static char *normalized(const char *bytes, size_t length)
{
    struct buf text = {0};
    size_t at = length >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    bool cr_ends_lines = !memchr(bytes, '\n', length);

    for (; at < length; at++) {
        if (bytes[at] == '\r' && cr_ends_lines)
            buf_putc(&text, '\n');
        else if (bytes[at] != '\r' || (at + 1 < length && bytes[at + 1] != '\n'))
            buf_putc(&text, bytes[at]);
    }
    return buf_take(&text);
}

/* As in the kernel, all after the program is one argument. */
static int read_interpreter(const char *text, struct strv *interpreter, struct error *err)
{
    if (text_starts(text, "#!")) {
        AUTO_FREE char *line = text_trim(xstrndup(text + 2, strcspn(text + 2, "\n")));
        char *argument = line;
        const char *program = strsep(&argument, " \t");

        if (*program)
            strv_push_all(interpreter, program, argument ? text_trim(argument) : NULL, NULL);
    }
    if (!interpreter->count)
        return fail(err, "line 1: a batch script starts with its interpreter, as in #!/bin/bash");
    return 0;
}

/* Reads a word and moves *line past it. Unlike in the shell, a backslash also works inside single
 * quotes, and '#' starts a comment in the middle of a word. */
static int read_word(const char **line, struct buf *word, struct error *err)
{
    const char *at = *line + strspn(*line, BLANKS);
    char quote = '\0';

    for (; *at && (quote || (*at != '#' && !strchr(BLANKS, *at))); at++) {
        if (*at == '\\') {
            if (at[1])
                buf_putc(word, *++at);
        } else if (*at == quote) {
            quote = '\0';
        } else if (!quote && (*at == '"' || *at == '\'')) {
            quote = *at;
        } else {
            buf_putc(word, *at);
        }
    }
    *line = at;
    return quote ? fail(err, "the quote %c is not closed", quote) : 0;
}

static int read_words(struct directives *directives, const char *line, long number,
                      struct error *err)
{
    for (;;) {
        AUTO(buf) struct buf word = {0};

        if (read_word(&line, &word, err) < 0)
            return fail_context(err, "line %ld", number);
        if (!word.length)
            return 0;
        strv_push(&directives->words, word.data);
        *VEC_PUSH(&directives->lines) = number;
    }
}

static int read_directives(struct directives *directives, const char *text,
                           const struct notifier *notifier, struct error *err)
{
    AUTO_FREE char *copy = xstrdup(text);
    bool in_head = true;
    long ignored = 0;
    long number = 1;

    for (char *rest = copy; rest; number++) {
        const char *line = strsep(&rest, "\n");
        const char *start = line + strspn(line, BLANKS);
        size_t mark = text_starts(line, "#SBATCH") ? 7 : text_starts(line, "#SLURM") ? 6 : 0;

        in_head &= !*start || *start == '#';
        if (in_head && (text_starts(line, "#PBS") || text_starts(line, "#BSUB")))
            notify(notifier, "line %ld of the script is ignored: only #SBATCH lines count", number);
        if (!in_head || !mark) {
            if (!ignored && text_starts(start, "#SBATCH"))
                ignored = number;
        } else if (read_words(directives, line + mark, number, err) < 0) {
            return -1;
        }
    }
    if (ignored)
        notify(notifier,
               "line %ld of the script is ignored, as sbatch ignores every #SBATCH that is "
               "indented or follows a command",
               ignored);
    return 0;
}

int user_script_parse(const char *bytes, size_t length, struct job *job, struct strmap *layer,
                      struct strv *tasks, const struct notifier *notifier, struct error *err)
{
    AUTO(directives) struct directives directives = {0};
    AUTO(strmap) struct strmap own = {0};
    struct step *step = job->steps.items;
    size_t at = 0;

    if (memchr(bytes, '\0', length))
        return fail(err, "it holds a NUL byte: save a script as UTF-8, and run a program with "
                         "'-- PROGRAM'");
    step->script = normalized(bytes, length);
    if (read_interpreter(step->script, &step->interpreter, err) < 0 ||
        read_directives(&directives, step->script, notifier, err) < 0)
        return -1;
    if (directives.lines.items && options_from_words(layer, &directives.words, &own, &at, err) < 0)
        return fail_context(err, "line %ld", directives.lines.items[at]);
    return script_options_apply(&own, job, layer, tasks, notifier, err);
}
