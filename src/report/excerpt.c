#include "report/excerpt.h"

#include <string.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/masked_file.h"
#include "base/text.h"
#include "report/view.h"
#include "store/evidence.h"

#define SHAPE_OF struct excerpt
static const struct field excerpt_fields[] = {FIELD(TEXT, step), FIELD(TEXT, text)};
const struct shape excerpt_shape = SHAPE(excerpt_fields);
#undef SHAPE_OF

/* An excerpt drops the usual control sequences. Of any other sequence only the ESC goes. */
static bool is_dropped(enum escape_part part, unsigned char byte)
{
    return part == ESCAPE_START || part == ESCAPE_BRACKET || part == ESCAPE_NUMBER ||
           part == ESCAPE_FINAL || (part == ESCAPE_MODIFIER && byte == '?');
}

char *excerpt_clean(const char *bytes, size_t length)
{
    char *text = text_utf8(bytes, length);
    char *line = text;
    char *to = text;
    enum escape_part part = ESCAPE_TEXT;

    for (const char *at = text; *at; at++) {
        unsigned char c = (unsigned char)*at;

        part = escape_next(part, c);
        if (is_dropped(part, c))
            continue;
        part = ESCAPE_TEXT;
        if (escape_is_c1(c, (unsigned char)at[1])) {
            at++;
        } else if (c == '\r' && at[1] && !strchr("\r\n", at[1])) {
            to = line;
        } else if ((c >= ' ' && c != 0x7f) || c == '\t' || c == '\n') {
            *to++ = *at;
            line = c == '\n' ? to : line;
        }
    }
    *to = '\0';
    return text;
}

/* NULL if it is missing or blank. */
static char *read_tail(const struct secrets *secrets, const char *path, size_t lines, size_t bytes)
{
    AUTO_CLOSE int fd = file_open_untrusted(path);
    off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    off_t from = size > (off_t)bytes ? size - (off_t)bytes : 0;
    AUTO_FREE char *raw = xcalloc(bytes + 1, 1);
    ssize_t got = size > 0 ? masked_read(&(struct masked_file){secrets, fd, from}, raw, bytes) : 0;
    AUTO_FREE char *text = excerpt_clean(raw, got > 0 ? (size_t)got : 0);

    secrets_hide_in(secrets, &text); /* one that a colour had split */
    size_t end = strlen(text);

    while (end && strchr(" \t\n", text[end - 1]))
        end--;
    if (!end)
        return NULL;
    /* Mending bad bytes may have made it longer. */
    size_t least = end > bytes ? end - bytes : 0;
    size_t start = least;
    for (size_t at = end; at > least && lines; at--) {
        if (text[at - 1] == '\n') {
            start = at;
            lines--;
        }
    }
    if (lines && !from && !least)
        start = 0;
    while ((text[start] & 0xc0) == 0x80)
        start++;
    return xstrndup(text + start, end - start);
}

bool excerpt_read(struct excerpt *excerpt, const struct run *run, const struct result *result,
                  const struct job_result *job, size_t lines, size_t bytes)
{
    const struct step_result *step = job_deciding_step(job);
    size_t position = (size_t)(job - result->jobs.items);

    excerpt_clear(excerpt);
    if (step) {
        AUTO_FREE char *path = evidence_step_log(run, position, (size_t)(step - job->steps.items));

        excerpt->text = read_tail(&run->spec.masked, path, lines, bytes);
        excerpt->step = excerpt->text ? xstrdup(step->name) : NULL;
    }
    if (!excerpt->text) {
        AUTO_FREE char *path = evidence_slurm_log(run, position);

        excerpt->text = read_tail(&run->spec.masked, path, lines, bytes);
    }
    return excerpt->text;
}

void excerpt_clear(struct excerpt *excerpt)
{
    shape_clear(&excerpt_shape, excerpt);
}

void excerpts_read(struct excerpts *excerpts, const struct run *run, const struct result *result)
{
    while (excerpts->count < result->jobs.count)
        shape_push(&excerpt_shape, excerpts);
    VEC_EACH (job, &result->jobs) {
        struct excerpt *excerpt = &excerpts->items[job - result->jobs.items];

        if (verdict_is_bad(job->verdict) && !excerpt->text &&
            !excerpt_read(excerpt, run, result, job, EXCERPTS_LINES, EXCERPTS_BYTES))
            excerpt->text = xstrdup("");
    }
}

const char *excerpt_last_bytes(const struct excerpt *excerpt, size_t bytes)
{
    const char *text = text_or(excerpt->text, "");
    size_t length = strlen(text);

    if (length <= bytes)
        return text;
    text += length - bytes;
    const char *line_end = strchr(text, '\n');
    if (line_end)
        return line_end + 1;
    while ((*text & 0xc0) == 0x80)
        text++;
    return text;
}

void excerpts_clear(struct excerpts *excerpts)
{
    VEC_EACH (excerpt, excerpts)
        excerpt_clear(excerpt);
    free(excerpts->items);
    *excerpts = (struct excerpts){0};
}
