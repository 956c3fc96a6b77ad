#include "report/run_tables.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/buf.h"
#include "base/text.h"
#include "report/compare_tables.h"
#include "report/scaling.h"
#include "report/words.h"
#include "result/run_verdict.h"

enum {
    MESSAGE_MAX = 200,
    SHARDS_NAMED = 5
};

/* Spends rows on what is urgent first, while the order stays the plan's. */
struct row_budget {
    size_t left[2];
    size_t total;
};

static struct row_budget row_budget_of(size_t rows, size_t urgent, size_t total)
{
    return (struct row_budget){{rows - MIN(urgent, rows), MIN(urgent, rows)}, total};
}

static bool row_budget_take(struct row_budget *row_budget, bool urgent)
{
    if (!row_budget->left[urgent])
        return false;
    row_budget->left[urgent]--;
    return true;
}

static void short_cell(struct table *table, const char *text)
{
    AUTO_FREE char *line = text_line(text_or(text, ""), MESSAGE_MAX);
    char *to = line;

    for (const char *at = line; *at; at++)
        if (*at != ' ' || at[1] != ' ')
            *to++ = *at;
    *to = '\0';
    table_text(table, text_trim(line));
}

/* A single job's name goes without saying. */
static void job_cell(struct table *table, const struct view *view, const struct job_result *job)
{
    short_cell(table, view->count > 1 ? job->name : NULL);
}

static void status_cell(struct table *table, enum state state, enum verdict verdict, bool allowed,
                        bool flaky, const char *carried)
{
    table_cell(table, words_tone(verdict), "%s%s%s%s%s", words_status(state, verdict),
               allowed ? " (allowed)" : "", flaky && verdict == VERDICT_PASSED ? " (flaky)" : "",
               carried ? ", " : "", text_or(carried, ""));
}

static void cost_cells(struct table *table, const struct test_totals *tests, double queued,
                       double ran, double gpu_seconds)
{
    table_text(table, words_tests(tests).text);
    table_text(table, words_duration(queued).text);
    table_text(table, words_duration(ran).text);
    table_text(table, gpu_seconds > 0 ? words_gpu_hours(gpu_seconds).text : NULL);
}

static void add_job(struct table *table, const struct job_result *job)
{
    short_cell(table, job->name);
    status_cell(table, job->state, job->verdict, job_is_allowed(job), job->flaky,
                job->carried_from ? "carried over" : NULL);
    cost_cells(table, &job->tests, job->queue_seconds, job->run_seconds, job->gpu_seconds);
    short_cell(table,
               job->verdict == VERDICT_PASSED ? NULL : text_or(job->cause.text, job->reason));
}

static void add_group(struct table *table, const struct view *group, size_t shard_rows)
{
    AUTO_FREE char *tally = view_verdict_counts(group);
    AUTO_FREE char *carried = view_carried_words(group);

    if (group->count == 1) {
        add_job(table, group->items);
        return;
    }
    table_cell(table, TONE_PLAIN, "%s (%zu shards)", job_group(group->items), group->count);
    status_cell(table, group->state, group->verdict, group->allowed, group->flaky, carried);
    cost_cells(table, &group->tests, group->queue_seconds.most, group->run_seconds.most,
               group->gpu_seconds);
    short_cell(table, group->verdict == VERDICT_SKIPPED  ? group->reason
                      : group->verdict == VERDICT_PASSED ? NULL
                                                         : tally);
    /* By rank, so that a failing test is not hidden behind cancelled shards. */
    for (enum verdict verdict = VERDICT_REFUSED; verdict_is_bad(verdict); verdict++) {
        VEC_EACH (job, group) {
            if (job->verdict == verdict && shard_rows) {
                add_job(table, job);
                shard_rows--;
            }
        }
    }
}

static bool has_trouble(const struct view *view)
{
    VEC_EACH (job, view)
        if (verdict_is_bad(job->verdict) || job->flaky)
            return true;
    return false;
}

/* A row for each group, and for some of its bad shards. */
static void tables_jobs(struct tables *tables, const struct view *view, size_t rows)
{
    AUTO(view) struct view group = {0};
    size_t groups = 0;
    size_t bad = 0;
    size_t shown = 0;

    if (view->count < 2)
        return;
    struct table *table =
        tables_add(tables, "Jobs", "job|verdict|tests|>queue time|>run time|>GPU-hours|reason");
    for (; view_next_group(&group, view); groups++)
        bad += has_trouble(&group);
    struct row_budget row_budget = row_budget_of(rows, bad, groups);
    size_t shard_rows = MAX(SHARDS_NAMED, rows / 2) / MAX(bad, 1);
    while (view_next_group(&group, view)) {
        if (row_budget_take(&row_budget, has_trouble(&group))) {
            add_group(table, &group, shard_rows);
            shown++;
        }
    }
    table_left_out(table, shown, row_budget.total);
}

static void add_step(struct table *table, const struct job_result *job,
                     const struct step_result *step)
{
    bool begun = !isnan(step->started);
    bool over = job->state == STATE_FINISHED;

    short_cell(table, step->name);
    if (step->exit_code != UNKNOWN)
        table_cell(table, words_tone(step->verdict), "%ld", step->exit_code);
    else
        table_cell(table, TONE_QUIET, "-");
    table_text(table, words_duration(step->seconds).text);
    table_text(table, words_tests(&step->tests).text);
    if (step->reason || step->verdict != VERDICT_NONE)
        short_cell(table, step->reason);
    else if (over)
        table_cell(table, TONE_QUIET, "%s", begun ? "cut short" : "did not run");
    else
        table_text(table, begun && step->exit_code == UNKNOWN ? "running" : NULL);
}

static void tables_steps(struct tables *tables, const struct view *view, size_t rows)
{
    struct table *table = tables_add(tables, "Steps", "job|step|>code|>time|tests|outcome");
    size_t total = 0;

    VEC_EACH (job, view)
        total += job_deciding_step(job) ? job->steps.count : 0;
    VEC_EACH (job, view) {
        bool wanted = total <= 2 * rows || view->count == 1 ||
                      (verdict_is_bad(job->verdict) && table->rows.count < rows / 2);

        if (!wanted || !job_deciding_step(job))
            continue;
        VEC_EACH (step, &job->steps) {
            job_cell(table, view, job);
            add_step(table, job, step);
        }
    }
    if (table->rows.count < total)
        table->footer =
            xasprintf("and %s of other jobs", words_count(total - table->rows.count, "step").text);
}

static void tables_failed_tests(struct tables *tables, const struct view *view, size_t rows)
{
    struct table *table = tables_add(tables, "Failed tests", "job|test|where|message");

    VEC_EACH (job, view) {
        VEC_EACH (test, &job->failed_tests) {
            if (table->rows.count >= rows || !view_includes(view, job))
                break;
            AUTO_FREE char *place =
                test->file && test->line > 0 ? xasprintf("%s:%ld", test->file, test->line) : NULL;
            job_cell(table, view, job);
            short_cell(table, test->name);
            short_cell(table, place);
            short_cell(table, test->message);
        }
    }
    table_left_out(table, table->rows.count, (size_t)MAX(view->tests.failed, 0));
}

static bool lacks_baseline(const struct metric_result *metric)
{
    return !isnan(metric->tolerance) && isnan(metric->baseline);
}

static void add_metric(struct table *table, const struct metric_result *metric)
{
    struct words percent = words_number(metric->tolerance * 100);

    short_cell(table, metric->name);
    table_text(table, text_or(words_number(metric->value).text, "-"));
    table_text(table, words_number(metric->baseline).text);
    table_cell(table, metric->regressed ? TONE_BAD : TONE_PLAIN, "%s",
               words_change(metric->baseline, metric->value).text);
    if (metric->regressed)
        table_cell(table, TONE_BAD, "regressed: more than %s%% worse", percent.text);
    else if (lacks_baseline(metric))
        table_cell(table, TONE_FAULT, "no baseline, so not checked");
    else if (!isnan(metric->tolerance))
        table_cell(table, TONE_PLAIN, "ok: tolerance %s%%, baseline of %s", percent.text,
                   words_count((size_t)MAX(metric->baseline_runs, 1), "run").text);
    else
        table_text(table, NULL);
}

void run_tables_metrics(struct tables *tables, const struct view *view, size_t rows)
{
    struct table *table =
        tables_add(tables, "Metrics", "job|metric|>value|>baseline|>change|outcome");
    size_t total = 0;
    size_t regressed = 0;
    size_t unchecked = 0;

    VEC_EACH (job, view) {
        total += job->metric_details.count;
        VEC_EACH (metric, &job->metric_details)
            regressed += metric->regressed;
    }
    struct row_budget row_budget = row_budget_of(rows, regressed, total);
    VEC_EACH (job, view) {
        VEC_EACH (metric, &job->metric_details) {
            if (row_budget_take(&row_budget, metric->regressed)) {
                job_cell(table, view, job);
                add_metric(table, metric);
            } else {
                unchecked += lacks_baseline(metric);
            }
        }
    }
    table_left_out(table, table->rows.count, row_budget.total);
    if (unchecked)
        replace(&table->footer, xasprintf("%s, %zu with no baseline", table->footer, unchecked));
}

struct note {
    char *text;
    const struct job_result *first;
    size_t jobs;
};

struct notes {
    VEC(struct note) kept;
    size_t most;
    size_t dropped;
};

static void take_note(struct notes *notes, const struct job_result *job, char *text)
{
    VEC_EACH (note, &notes->kept) {
        if (text_same(note->text, text)) {
            note->jobs++;
            free(text);
            return;
        }
    }
    if (notes->kept.count < notes->most) {
        *VEC_PUSH(&notes->kept) = (struct note){text, job, 1};
    } else {
        notes->dropped++;
        free(text);
    }
}

void run_tables_notes(struct tables *tables, const struct view *view, size_t rows)
{
    struct table *table = tables_add(tables, "Notes", "|");
    struct notes notes = {.most = rows};

    VEC_EACH (job, view) {
        for (size_t i = 0; i + 1 < job->attempts.count; i++)
            take_note(&notes, job,
                      xasprintf("attempt %zu %s and was repeated: %s", i + 1,
                                job->attempts.items[i].verdict == VERDICT_FAILED
                                    ? "failed"
                                    : "met a cluster fault",
                                text_or(job->attempts.items[i].reason, "no reason is known")));
        if (job->cache.reason)
            take_note(
                &notes, job,
                xasprintf("started %s: %s", job->cache.warm ? "warm" : "cold", job->cache.reason));
        VEC_EACH (text, &job->notes)
            take_note(&notes, job, xstrdup(*text));
    }
    VEC_EACH (note, &notes.kept) {
        if (note->jobs > 1 && view->count > 1)
            table_cell(table, TONE_PLAIN, "%s and %zu more", note->first->name, note->jobs - 1);
        else
            job_cell(table, view, note->first);
        table_cell(table, TONE_PLAIN, "%.*s", 2 * MESSAGE_MAX, note->text);
        free(note->text);
    }
    table_left_out(table, 0, notes.dropped);
    free(notes.kept.items);
}

void run_tables_all(struct tables *tables, const struct view *view, size_t rows)
{
    AUTO(scaling) struct scaling scaling = {0};

    scaling_collect(&scaling, view);
    if (compare_tables_apply(view)) {
        compare_tables_add(tables, view, rows);
        tables_failed_tests(tables, view, rows);
    } else {
        tables_jobs(tables, view, rows);
        tables_steps(tables, view, rows);
        tables_failed_tests(tables, view, rows);
        run_tables_metrics(tables, view, rows);
    }
    scaling_tables(tables, &scaling, rows);
    run_tables_notes(tables, view, rows);
    tables_tidy(tables);
}
