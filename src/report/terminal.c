#include "report/terminal.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/quote.h"
#include "base/text.h"
#include "git/commits.h"
#include "report/run_facts.h"
#include "report/run_tables.h"
#include "report/words.h"
#include "result/run_verdict.h"

enum {
    ROWS = 16,
    LINE_MAX_BYTES = 4096,
    RUN_REASON_MAX = 70,
    PAD_MAX = 48 /* one long name must not push every row off the screen */
};

static const char bold[] = "1";
static const char *const tone_styles[TONE_COUNT] = {
    [TONE_QUIET] = "2", [TONE_GOOD] = "32", [TONE_BAD] = "31", [TONE_FAULT] = "33"};

/* The runner takes "::" for a command after any kind of white space. */
static char *without_commands(const char *text)
{
    char *line = text_inert(text_or(text, ""), LINE_MAX_BYTES);
    const char *first = line;

    while (*first && !(isascii(*first) && isgraph((unsigned char)*first)))
        first++;
    if (text_starts(first, "::"))
        replace(&line, xasprintf("\\%s", line));
    return line;
}

static size_t width_of(const char *text)
{
    AUTO_FREE char *line = without_commands(text);
    size_t width = 0;

    for (const char *at = line; *at; at++)
        width += (*at & 0xc0) != 0x80;
    return width;
}

static void put(struct buf *out, const char *text, const char *style, bool colour)
{
    AUTO_FREE char *line = without_commands(text);

    if (colour && style && *line)
        buf_printf(out, "\033[%sm%s\033[0m", style, line);
    else
        buf_puts(out, line);
}

static void put_row(struct buf *out, const struct table *table, const struct cell *cells,
                    const size_t *widths, size_t indent, bool colour)
{
    size_t gap = indent;

    for (size_t i = 0; i < table->columns.count; i++) {
        size_t width = width_of(cells[i].text);
        size_t pad = widths[i] - MIN(width, widths[i]);
        bool right = table->columns.items[i].right;

        gap += right ? pad : 0;
        if (width) {
            buf_printf(out, "%*s", (int)gap, "");
            put(out, cells[i].text, tone_styles[cells[i].tone], colour);
            gap = 0;
        }
        gap += (right ? 0 : pad) + 2;
    }
    buf_putc(out, '\n');
}

static void put_table(struct buf *out, const struct table *table, size_t indent, bool colour)
{
    AUTO_FREE size_t *widths = xcalloc(table->columns.count, sizeof(*widths));
    AUTO_FREE struct cell *head = xcalloc(table->columns.count, sizeof(*head));

    for (size_t i = 0; i < table->columns.count; i++) {
        head[i] = (struct cell){table->columns.items[i].name, TONE_QUIET};
        widths[i] = width_of(head[i].text);
        VEC_EACH (row, &table->rows) {
            size_t width = width_of(row->cells.items[i].text);

            widths[i] = MAX(widths[i], MIN(width, PAD_MAX));
        }
    }
    if (head->text)
        put_row(out, table, head, widths, indent, colour);
    VEC_EACH (row, &table->rows)
        put_row(out, table, row->cells.items, widths, indent, colour);
    if (table->footer) {
        buf_printf(out, "%*s", (int)indent, "");
        put(out, table->footer, tone_styles[TONE_QUIET], colour);
        buf_putc(out, '\n');
    }
}

void terminal_tables(struct buf *out, const struct tables *tables, bool colour)
{
    VEC_EACH (table, &tables->tables) {
        buf_putc(out, '\n');
        if (table->title) {
            put(out, table->title, bold, colour);
            buf_putc(out, '\n');
        }
        put_table(out, table, 2, colour);
    }
}

static void put_cause(struct buf *out, const struct view *view, bool colour)
{
    AUTO_FREE char *place = view_cause_place(view);

    buf_puts(out, "  ");
    put(out, view->explained->cause.text, bold, colour);
    buf_puts(out, "\n  ");
    put(out, place, tone_styles[TONE_QUIET], colour);
    buf_putc(out, '\n');
}

static void put_verdict(struct buf *out, const struct view *view, bool colour)
{
    const char *tone = tone_styles[words_tone(view->verdict)];
    AUTO_FREE char *style = xasprintf("%s;%s", bold, text_or(tone, bold));
    const char *caveat = words_caveat(view->verdict);

    put(out, words_status(view->state, view->verdict), style, colour);
    if (view->exit_code > 0)
        buf_printf(out, " (exit status %ld)", view->exit_code);
    if (*view->reason)
        buf_puts(out, ": ");
    put(out, view->reason, NULL, colour);
    buf_putc(out, '\n');
    if (view->explained)
        put_cause(out, view, colour);
    if (caveat)
        buf_printf(out, "%s\n", caveat);
}

void terminal_summary(struct buf *out, const struct result *result, bool colour)
{
    AUTO(tables) struct tables tables = {0};
    AUTO(view) struct view view = {0};

    view_open(&view, result, NULL);
    put_verdict(out, &view, colour);
    run_tables_all(&tables, &view, ROWS);
    struct table *facts = run_facts_add(&tables, &view);
    if (result->archive) {
        table_cell(facts, TONE_QUIET, "archive");
        table_text(facts, result->archive);
    }
    terminal_tables(out, &tables, colour);
}

static void add_command(struct table *table, const char *purpose, const char *name, const char *run,
                        const char *job, const char *destination)
{
    AUTO_FREE char *job_word = job ? quoted(job) : NULL;
    AUTO_FREE char *host = destination ? quoted(destination) : NULL;

    table_cell(table, TONE_QUIET, "%s", purpose);
    table_cell(table, TONE_PLAIN, "slurm-ci %s %s%s%s%s%s", name, run, job ? " " : "",
               text_or(job_word, ""), host ? " --ssh " : "", text_or(host, ""));
}

void terminal_next_steps(struct buf *out, const struct result *result, const char *destination,
                         bool colour)
{
    const struct job_result *worst = jobs_worst(result->jobs.items, result->jobs.count, result);
    AUTO(tables) struct tables tables = {0};

    if (!worst || !verdict_is_bad(result->verdict) || result->verdict == VERDICT_REFUSED ||
        result->comparison.base)
        return;
    struct table *table = tables_add(&tables, "What next", "|");
    add_command(table, "read the log", "logs", text_or(worst->carried_from, result->run),
                worst->name, destination);
    if (verdict_blames_code(worst->verdict) && worst->slurm.id)
        add_command(table, "try it on a node", "shell", result->run, worst->name, destination);
    add_command(table, "repeat what failed", "rerun", result->run, NULL, destination);
    terminal_tables(out, &tables, colour);
}

static void add_run(struct table *table, const struct result *result)
{
    const struct origin *origin = &result->origin;
    AUTO(view) struct view view = {0};

    view_open(&view, result, NULL);
    AUTO_FREE char *reason =
        text_line(view.explained ? view.explained->cause.text : view.reason, RUN_REASON_MAX);
    table_text(table, result->run);
    table_cell(table, words_tone(view.verdict), "%s", words_status(view.state, view.verdict));
    table_text(table, origin->name);
    table_text(table, origin->trigger);
    table_text(table, origin->repository);
    if (origin->pull_request > 0)
        table_cell(table, TONE_PLAIN, "#%ld", origin->pull_request);
    else
        table_text(table, origin->branch);
    table_cell(table, TONE_PLAIN, "%s%s", git_short_id(origin->commit).text,
               origin->uncommitted ? "+changes" : "");
    table_text(table, words_duration(view.run_seconds.most).text);
    table_text(table, view.gpu_seconds > 0 ? words_gpu_hours(view.gpu_seconds).text : NULL);
    table_text(table, view.verdict == VERDICT_PASSED && !view.flaky ? NULL : reason);
}

void terminal_runs(struct buf *out, const struct result *results, size_t count, bool colour)
{
    AUTO(tables) struct tables tables = {0};
    struct table *table =
        tables_add(&tables, NULL,
                   "run|verdict|name|trigger|repository|ref|commit|>run time|>GPU-hours|reason");

    for (size_t i = 0; i < count; i++)
        add_run(table, &results[i]);
    tables_tidy(&tables);
    VEC_EACH (kept, &tables.tables)
        put_table(out, kept, 0, colour);
}
