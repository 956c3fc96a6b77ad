#include "report/excerpt.h"

#include <stdint.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/masked_file.h"
#include "base/text.h"
#include "report/view.h"
#include "store/evidence.h"

#define SHAPE_OF struct excerpt
static const struct field excerpt_fields[] = {
    FIELD(TEXT, step),
    FIELD(TEXT, text),
    FIELD(LONG, around),
    FIELD(LONG, lines_before),
};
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

static char *read_clean(struct masked_file file, size_t bytes)
{
    AUTO_FREE char *raw = xcalloc(bytes + 1, 1);
    ssize_t got = masked_read(&file, raw, bytes);
    char *text = excerpt_clean(raw, got > 0 ? (size_t)got : 0);

    secrets_hide_in(file.secrets, &text); /* one that a colour had split */
    return text;
}

/* NULL if it is missing or blank. */
static char *read_tail(const struct secrets *secrets, const char *path)
{
    const size_t bytes = EXCERPTS_BYTES;
    size_t lines = EXCERPTS_LINES;
    AUTO_CLOSE int fd = file_open_untrusted(path);
    off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    off_t from = size > (off_t)bytes ? size - (off_t)bytes : 0;
    AUTO_FREE char *text = read_clean((struct masked_file){secrets, fd, from}, bytes);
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

/* Reads at most EXCERPTS_BYTES, whatever the log's size. False where there is nothing to show. */
static bool read_end(struct excerpt *excerpt, const struct run *run, const struct result *result,
                     const struct job_result *job)
{
    const struct step_result *step = job_deciding_step(job);
    size_t position = (size_t)(job - result->jobs.items);

    shape_clear(&excerpt_shape, excerpt);
    if (step) {
        AUTO_FREE char *path = evidence_step_log(run, position, (size_t)(step - job->steps.items));

        excerpt->text = read_tail(&run->spec.masked, path);
        excerpt->step = excerpt->text ? xstrdup(step->name) : NULL;
    }
    if (!excerpt->text) {
        AUTO_FREE char *path = evidence_slurm_log(run, position);

        excerpt->text = read_tail(&run->spec.masked, path);
    }
    return excerpt->text;
}

enum {
    RECENT = EXCERPTS_LINES / 2
};

/* Notes where the lines up to `wanted` start, line N at N % RECENT. False if there are fewer. */
static bool find_line_starts(int fd, long wanted, off_t starts[RECENT])
{
    char bytes[64 * 1024];
    long line = 1;
    ssize_t got;

    for (off_t at = 0; line < wanted && (got = pread(fd, bytes, sizeof(bytes), at)) > 0; at += got)
        for (char *next = bytes; line < wanted && (next = memchr(next, '\n', bytes + got - next));)
            starts[++line % RECENT] = at + (++next - bytes);
    return line == wanted;
}

/* Cuts the text after that many lines or bytes, at the end of a line if it has one. */
static char *keep_start(char *text, size_t lines, size_t bytes)
{
    size_t length = strlen(text);
    size_t end = 0;

    for (size_t at = 0; at <= MIN(length, bytes) && lines; at++) {
        if (text[at] == '\n' || (at == length && length < bytes)) {
            end = at;
            lines--;
        }
    }
    if (!end)
        for (end = MIN(length, bytes); end && (text[end] & 0xc0) == 0x80;)
            end--;
    while (end && text[end - 1] == '\n')
        end--;
    text[end] = '\0';
    return text;
}

/* Up to half of it comes before the cause. */
static bool read_around(struct excerpt *excerpt, const struct run *run, size_t position,
                        const struct job_result *job)
{
    const struct step_result *step = job_deciding_step(job);
    AUTO_FREE char *path = step
                               ? evidence_step_log(run, position, (size_t)(step - job->steps.items))
                               : evidence_slurm_log(run, position);
    AUTO_CLOSE int fd = file_open_untrusted(path);
    off_t starts[RECENT] = {0};
    long line = job->cause.line;

    if (fd < 0 || !find_line_starts(fd, line, starts))
        return false;
    long first = MAX(line - RECENT + 1, 1);
    while (starts[line % RECENT] - starts[first % RECENT] > EXCERPTS_BYTES / 2)
        first++;
    struct masked_file file = {&run->spec.masked, fd, starts[first % RECENT]};
    excerpt->text = keep_start(read_clean(file, EXCERPTS_BYTES), EXCERPTS_LINES, EXCERPTS_BYTES);
    excerpt->lines_before = line - first;
    excerpt->step = step ? xstrdup(step->name) : NULL;
    excerpt->around = line;
    return true;
}

void excerpts_read(struct excerpts *excerpts, const struct run *run, const struct result *result)
{
    while (excerpts->count < result->jobs.count)
        shape_push(&excerpt_shape, excerpts);
    VEC_EACH (job, &result->jobs) {
        struct excerpt *excerpt = &excerpts->items[job - result->jobs.items];

        if (!verdict_is_bad(job->verdict) || excerpt->text ||
            (job->cause.text && read_around(excerpt, run, (size_t)(job - result->jobs.items), job)))
            continue;
        if (!read_end(excerpt, run, result, job))
            excerpt->text = xstrdup("");
    }
}

static const char *last_bytes(const char *text, size_t bytes)
{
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

char *excerpt_within(const struct excerpt *excerpt, size_t bytes)
{
    const char *text = text_or(excerpt->text, "");
    const char *end = last_bytes(text, bytes);

    for (long i = 0; excerpt->around > 0 && i < excerpt->lines_before && strchr(text, '\n'); i++)
        text = strchr(text, '\n') + 1;
    return excerpt->around > 0 && end > text ? keep_start(xstrdup(text), SIZE_MAX, bytes)
                                             : xstrdup(end);
}

void excerpts_clear(struct excerpts *excerpts)
{
    VEC_EACH (excerpt, excerpts)
        shape_clear(&excerpt_shape, excerpt);
    free(excerpts->items);
    *excerpts = (struct excerpts){0};
}
