#include "report/markdown.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "report/run_facts.h"
#include "report/run_tables.h"
#include "report/words.h"

enum {
    ROWS = 40,
    TEXT_MAX = 4096,
    REASON_MAX = 1000,
    TAILS = 3
};

static const char cut_notice[] = "\nMore is in `report.html`, in the archive.\n";

static bool is_word(char c)
{
    return isalnum((unsigned char)c);
}

static bool needs_backslash(const char *line, const char *at)
{
    size_t before = (size_t)(at - line);

    if (*at == '_')
        return !before || !is_word(at[-1]) || !is_word(at[1]);
    /* GitHub makes links of addresses, and lists of what starts a line. */
    if (*at == ':')
        return at[1] == '/';
    if (*at == '.' && before >= 3 && strncasecmp(at - 3, "www", 3) == 0)
        return true;
    if (*at == '.' || *at == ')')
        return before && strspn(line, "0123456789") == before && !is_word(at[1]);
    return strchr(before ? "\\`*[]|~$#" : "\\`*[]|~$#-+=", *at);
}

void markdown_text(struct buf *out, const char *text)
{
    AUTO_FREE char *line = text_trim(text_line(text_or(text, ""), TEXT_MAX));

    for (const char *at = line; *at; at++) {
        if (needs_backslash(line, at))
            buf_putc(out, '\\');
        if (strchr("<>&", *at))
            buf_puts(out, *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;");
        else
            buf_putc(out, *at);
        /* Mentions and references are found after escapes are undone; a word joiner parts them. */
        if (*at == '@' || (*at == '#' && isdigit((unsigned char)at[1])))
            buf_puts(out, "&#8288;");
    }
}

/* More backticks than `text` has in a row, and at least `least`. */
static char *fence_for(const char *text, size_t least)
{
    size_t length = least;

    while ((text = strchr(text, '`'))) {
        size_t row = strspn(text, "`");

        length = MAX(length, row + 1);
        text += row;
    }
    return memset(xcalloc(length + 1, 1), '`', length);
}

/* Parsers know no fence beyond some length (80 in a span, 255 for a block), so long rows are
 * broken with a space. */
static char *with_short_rows(const char *text)
{
    struct buf out = {0};
    size_t row = 0;

    for (; *text; text++) {
        row = *text == '`' ? row + 1 : 0;
        if (row > 32) {
            buf_putc(&out, ' ');
            row = 1;
        }
        buf_putc(&out, *text);
    }
    return buf_take(&out);
}

void markdown_code(struct buf *out, const char *text)
{
    AUTO_FREE char *line = text_line(text_or(text, " "), TEXT_MAX);
    AUTO_FREE char *code = with_short_rows(line);
    AUTO_FREE char *fence = fence_for(code, 1);
    const char *pad = fence[1] ? " " : "";

    buf_printf(out, "%s%s%s%s%s", fence, pad, code, pad, fence);
}

void markdown_block(struct buf *out, const char *text)
{
    AUTO_FREE char *clean = excerpt_clean(text, strlen(text));
    AUTO_FREE char *code = with_short_rows(clean);
    AUTO_FREE char *fence = fence_for(code, 3);

    buf_printf(out, "%stext\n%s%s%s\n", fence, code, text_ends(code, "\n") ? "" : "\n", fence);
}

/* Text that grows by whole pieces, up to a limit. */
struct document {
    struct buf *out;
    size_t end;  /* the length that `out` may reach */
    size_t kept; /* its length after the last whole piece */
    bool cut;
};

/* Keeps what was appended since the last call if it fits, and else takes it back. */
static bool keep(struct document *document)
{
    bool fits = document->out->length <= document->end;

    if (!fits)
        buf_truncate(document->out, document->kept);
    document->kept = document->out->length;
    document->cut |= !fits;
    return fits;
}

static const char *sign_of(const struct view *view)
{
    static const char *const signs[TONE_COUNT] = {
        [TONE_PLAIN] = "\u23f3", [TONE_QUIET] = "\u26aa",       [TONE_GOOD] = "\u2705",
        [TONE_BAD] = "\u274c",   [TONE_FAULT] = "\u26a0\ufe0f",
    };

    return signs[words_tone(view->verdict)];
}

static void put_verdict(struct document *document, const struct view *view)
{
    AUTO_FREE char *reason = text_line(view->reason, REASON_MAX);
    const char *caveat = words_caveat(view->verdict);
    struct buf *out = document->out;

    buf_printf(out, "### %s %s%s\n", sign_of(view), words_title(view->state, view->verdict),
               view_title_suffix(view));
    keep(document);
    if (view->explained) {
        AUTO_FREE char *cause = text_line(view->explained->cause.text, CAUSE_MAX);
        AUTO_FREE char *place = view_cause_place(view);

        buf_putc(out, '\n');
        markdown_code(out, cause);
        buf_putc(out, '\n');
        keep(document);
        replace(&reason, xasprintf("%s; see %s", reason, place));
    }
    buf_putc(out, '\n');
    markdown_text(out, reason);
    buf_putc(out, '\n');
    keep(document);
    if (caveat)
        buf_printf(out, "\n**%s**\n", caveat);
    keep(document);
    if (view->state != STATE_FINISHED)
        return;
    buf_printf(out, "\n`verdict=%s` `exit_code=%ld`", verdict_word(view->verdict), view->exit_code);
    for (size_t i = 0; view->count == 1 && i < view->items->steps.count; i++) {
        const struct step_result *step = &view->items->steps.items[i];
        AUTO_FREE char *name = words_code_name(NULL, step->name);

        if (step->exit_code != UNKNOWN)
            buf_printf(out, " `%s=%ld`", name, step->exit_code);
    }
    buf_putc(out, '\n');
    keep(document);
}

static void put_head(struct buf *out, const struct table *table)
{
    if (table->title) {
        buf_puts(out, "\n#### ");
        markdown_text(out, table->title);
        buf_putc(out, '\n');
    }
    buf_putc(out, '\n');
    VEC_EACH (column, &table->columns)
        buf_printf(out, "| %s ", text_or(column->name, ""));
    buf_puts(out, "|\n");
    VEC_EACH (column, &table->columns)
        buf_puts(out, column->right ? "|--:" : "|:--");
    buf_puts(out, "|\n");
}

static void put_table(struct document *document, const struct table *table)
{
    struct buf *out = document->out;

    put_head(out, table);
    VEC_EACH (row, &table->rows) {
        VEC_EACH (cell, &row->cells) {
            bool loud = *cell->text && (cell->tone == TONE_BAD || cell->tone == TONE_FAULT);

            buf_puts(out, loud ? "| **" : "| ");
            markdown_text(out, cell->text);
            buf_puts(out, loud ? "** " : " ");
        }
        buf_puts(out, "|\n");
        if (!keep(document))
            return;
    }
    if (table->footer) {
        buf_putc(out, '\n');
        markdown_text(out, table->footer);
        buf_putc(out, '\n');
        keep(document);
    }
}

static bool put_tail(struct document *document, const struct excerpts *excerpts,
                     const struct view *view, const struct job_result *job)
{
    size_t room = document->end - MIN(document->end, document->kept);
    size_t position = (size_t)(job - view->result->jobs.items);
    struct buf *out = document->out;

    if (position >= excerpts->count)
        return false;
    const struct excerpt *tail = &excerpts->items[position];
    AUTO_FREE char *text = excerpt_within(tail, room / 2);
    if (!*text)
        return false;
    if (tail->around > 0)
        buf_printf(out, "\n#### Around line %ld of the log of ", tail->around);
    else
        buf_puts(out, "\n#### The end of the log of ");
    markdown_code(out, job->name);
    if (tail->step) {
        buf_puts(out, ", step ");
        markdown_code(out, tail->step);
    }
    buf_puts(out, "\n\n");
    markdown_block(out, text);
    keep(document);
    return true;
}

static void put_tails(struct document *document, const struct excerpts *excerpts,
                      const struct view *view)
{
    size_t shown = 0;

    for (enum verdict verdict = VERDICT_FAILED; verdict_is_bad(verdict); verdict++)
        VEC_EACH (job, view)
            if (job->verdict == verdict && view_includes(view, job) && shown < TAILS)
                shown += put_tail(document, excerpts, view, job);
}

void markdown_report(struct buf *out, const struct excerpts *excerpts, const struct result *result,
                     const char *group, size_t limit)
{
    size_t room = limit - MIN(limit, strlen(cut_notice));
    size_t start = out->length;
    struct document document = {out, start + room, start};
    AUTO(tables) struct tables tables = {0};
    AUTO(view) struct view view = {0};

    view_open(&view, result, group);
    run_tables_all(&tables, &view, ROWS);
    run_facts_add(&tables, &view)->title = xstrdup("Details");
    put_verdict(&document, &view);
    /* The tables leave room for one tail. */
    if (excerpts && verdict_is_bad(view.verdict))
        document.end -= MIN(room / 4, 2 * (size_t)EXCERPTS_BYTES);
    VEC_EACH (table, &tables.tables)
        put_table(&document, table);
    document.end = start + room;
    if (excerpts)
        put_tails(&document, excerpts, &view);
    if (document.cut && room)
        buf_puts(out, cut_notice);
}

char *markdown_description(const struct result *result, const char *group)
{
    AUTO(view) struct view view = {0};
    AUTO(buf) struct buf text = {0};

    view_open(&view, result, group);
    const struct step_result *step = view.count == 1 ? job_deciding_step(view.items) : NULL;
    buf_puts(&text, words_title(view.state, view.verdict));
    buf_puts(&text, view_title_suffix(&view));
    if (view.verdict == VERDICT_INFRASTRUCTURE) {
        buf_puts(&text, ", not the code's");
    } else if (step && step->exit_code != UNKNOWN &&
               (view.verdict == VERDICT_PASSED || view.verdict == VERDICT_FAILED)) {
        AUTO_FREE char *name = words_code_name(NULL, step->name);

        buf_printf(&text, " (%s=%ld)", name, step->exit_code);
    }
    AUTO_FREE char *carried = view.state == STATE_FINISHED ? view_carried_words(&view) : NULL;
    if (carried)
        buf_printf(&text, ", %s", carried);
    if (view.explained && view.count > 1)
        buf_printf(&text, ": job '%s'", view.explained->name);
    if (view.explained && view.state != STATE_FINISHED)
        buf_printf(&text, " %s", words_ending(view.explained->verdict));
    if (view.explained || *view.reason)
        buf_printf(&text, ": %s", view.explained ? view.explained->cause.text : view.reason);
    if (view.state == STATE_FINISHED && view.tests.total != UNKNOWN)
        buf_printf(&text, "; tests: %s", words_tests(&view.tests).text);

    /* GitHub refuses characters of four bytes here. */
    char *line = text_line(buf_text(&text), MARKDOWN_DESCRIPTION_MAX);
    for (char *at = line; *at; at++) {
        if ((unsigned char)*at >= 0xf0) {
            *at = '?';
            memmove(at + 1, at + 4, strlen(at + 4) + 1);
        }
    }
    return line;
}
