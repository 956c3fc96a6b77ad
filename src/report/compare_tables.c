#include "report/compare_tables.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "git/commits.h"
#include "plan/compare.h"
#include "report/words.h"

struct sides {
    const struct job_comparison *found;
    const struct job_result *before;
    const struct job_result *after;
    const char *name; /* NULL where it goes without saying */
};

static bool sides_open(struct sides *sides, const struct view *view,
                       const struct job_comparison *found)
{
    const struct result *result = view->result;
    long count = (long)result->jobs.count;

    if (found->before < 0 || found->before >= count || found->after < 0 || found->after >= count)
        return false;
    *sides =
        (struct sides){found, &result->jobs.items[found->before], &result->jobs.items[found->after],
                       result->comparison.jobs.count > 1 ? found->name : NULL};
    return view->count && sides->after >= view->items && sides->after < view->items + view->count;
}

bool compare_tables_apply(const struct view *view)
{
    struct sides sides;

    VEC_EACH (found, &view->result->comparison.jobs)
        if (sides_open(&sides, view, found))
            return true;
    return false;
}

enum rank {
    RANK_WORSE,
    RANK_CHANGED,
    RANK_NONE
};

static enum rank rank_of(const struct sides *sides)
{
    const struct job_comparison *found = sides->found;
    bool worse = verdict_is_bad(sides->after->verdict) || found->lost.count > 0;

    VEC_EACH (metric, &found->metrics)
        worse |= metric->regressed;
    if (worse)
        return RANK_WORSE;
    return sides->before->verdict != sides->after->verdict || found->added.count > 0 ? RANK_CHANGED
                                                                                     : RANK_NONE;
}

static void add_verdicts(struct table *table, const struct sides *sides)
{
    enum verdict before = sides->before->verdict;
    enum verdict after = sides->after->verdict;

    table_text(table, sides->name);
    table_text(table, "verdict");
    table_cell(table, words_tone(before), "%s", verdict_word(before));
    table_cell(table, words_tone(after), "%s", verdict_word(after));
    table_text(table, NULL);
    if (after != VERDICT_PASSED)
        table_cell(table, TONE_PLAIN, "after: %.200s", text_or(sides->after->reason, ""));
    else if (before == VERDICT_FAILED)
        table_cell(table, TONE_GOOD, "red, then green");
    else if (before == VERDICT_INFRASTRUCTURE)
        table_cell(table, TONE_FAULT, "a cluster fault proves nothing: %.200s",
                   text_or(sides->before->reason, ""));
    else if (before != VERDICT_PASSED)
        table_cell(table, TONE_PLAIN, "before: %.200s", text_or(sides->before->reason, ""));
    else
        table_text(table, NULL);
}

/* A further round that went wrong on neither side has nothing to tell. */
static bool is_quiet_round(const struct sides *sides, size_t position)
{
    if (position >= sides->before->steps.count || position >= sides->after->steps.count)
        return false;
    const struct step_result *before = &sides->before->steps.items[position];
    const struct step_result *after = &sides->after->steps.items[position];
    return step_name_is_repeat(after->name) && !verdict_is_bad(before->verdict) &&
           !verdict_is_bad(after->verdict);
}

static void code_cell(struct table *table, const struct job_result *job, size_t position)
{
    const struct step_result *step = position < job->steps.count ? &job->steps.items[position] : 0;

    if (step && step->exit_code != UNKNOWN)
        table_cell(table, words_tone(step->verdict), "%ld", step->exit_code);
    else
        table_cell(table, TONE_QUIET, "-");
}

static void add_metric(struct table *table, const struct metric_change *metric)
{
    struct words percent = words_number(metric->tolerance * 100);

    table_text(table, NULL);
    table_text(table, metric->name);
    table_text(table, text_or(words_number(metric->before).text, "-"));
    table_text(table, text_or(words_number(metric->after).text, "-"));
    table_cell(table, metric->regressed ? TONE_BAD : TONE_PLAIN, "%s",
               words_change(metric->before, metric->after).text);
    if (metric->regressed)
        table_cell(table, TONE_BAD, "regressed: more than %s%% worse", percent.text);
    else if (isnan(metric->tolerance))
        table_text(table, NULL);
    else if (isnan(metric->before) || isnan(metric->after))
        table_cell(table, TONE_FAULT, "no %s, so not checked",
                   isnan(metric->before) ? "baseline" : "value");
    else
        table_cell(table, TONE_PLAIN, "ok: tolerance %s%%", percent.text);
}

static void add_counts(struct table *table, const char *what, long before, long after)
{
    if (before == UNKNOWN && after == UNKNOWN)
        return;
    table_text(table, NULL);
    table_text(table, what);
    table_text(table, before == UNKNOWN ? "-" : words_number((double)before).text);
    table_text(table, after == UNKNOWN ? "-" : words_number((double)after).text);
    table_end_row(table);
}

static void add_job(struct table *table, const struct sides *sides)
{
    const struct test_totals *before = &sides->before->tests;
    const struct test_totals *after = &sides->after->tests;
    const struct job_result *longer =
        sides->before->steps.count > sides->after->steps.count ? sides->before : sides->after;

    add_verdicts(table, sides);
    for (size_t i = 0; i < longer->steps.count; i++) {
        AUTO_FREE char *name = words_code_name(NULL, longer->steps.items[i].name);

        if (is_quiet_round(sides, i))
            continue;
        table_text(table, NULL);
        table_text(table, name);
        code_cell(table, sides->before, i);
        code_cell(table, sides->after, i);
        table_end_row(table);
    }
    add_counts(table, "tests", before->total, after->total);
    if (before->failed > 0 || after->failed > 0)
        add_counts(table, "tests failed", before->failed, after->failed);
    if (before->skipped > 0 || after->skipped > 0)
        add_counts(table, "tests skipped", before->skipped, after->skipped);
    VEC_EACH (metric, &sides->found->metrics)
        add_metric(table, metric);
}

static void add_jobs(struct tables *tables, const struct view *view, size_t rows)
{
    const struct comparison *comparison = &view->result->comparison;
    AUTO_FREE char *title =
        xasprintf("Before (%s) and after (%s)", git_short_id(comparison->base).text,
                  git_short_id(view->result->origin.commit).text);
    struct table *table = tables_add(tables, title, "job|what|>before|>after|>change|outcome");
    size_t left_out = 0;
    struct sides sides;

    for (enum rank rank = RANK_WORSE; rank <= RANK_NONE; rank++) {
        VEC_EACH (found, &comparison->jobs) {
            if (!sides_open(&sides, view, found) || rank_of(&sides) != rank)
                continue;
            if (table->rows.count < 2 * rows)
                add_job(table, &sides);
            else
                left_out++;
        }
    }
    if (left_out)
        table->footer = xasprintf("and %s", words_count(left_out, "more job").text);
}

static const struct change {
    const char *word;
    enum tone tone;
    size_t offset;
} changes[] = {
    {"broken", TONE_BAD, offsetof(struct job_comparison, broken)},
    {"lost", TONE_FAULT, offsetof(struct job_comparison, lost)},
    {"fixed", TONE_GOOD, offsetof(struct job_comparison, fixed)},
    {"added", TONE_PLAIN, offsetof(struct job_comparison, added)},
};

/* Returns how many tests changed in that way. */
static size_t add_changes(struct table *table, const struct view *view, const struct change *change,
                          size_t rows)
{
    size_t end = table->rows.count + rows;
    size_t total = 0;
    struct sides sides;

    VEC_EACH (found, &view->result->comparison.jobs) {
        const struct test_names *tests = (const void *)((const char *)found + change->offset);

        if (!sides_open(&sides, view, found))
            continue;
        total += (size_t)MAX(tests->count, 0);
        for (size_t i = 0; i < tests->names.count && table->rows.count < end; i++) {
            table_cell(table, change->tone, "%s", change->word);
            table_text(table, sides.name);
            table_cell(table, TONE_PLAIN, "%.200s", tests->names.items[i]);
        }
    }
    return total;
}

void compare_tables_add(struct tables *tables, const struct view *view, size_t rows)
{
    size_t counts[COUNT_OF(changes)];
    size_t total = 0;

    add_jobs(tables, view, rows);
    struct table *table = tables_add(tables, NULL, "change|job|test");
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        counts[i] = add_changes(table, view, &changes[i], rows / 2);
        total += counts[i];
    }
    table->title = xasprintf("Tests: %zu broken, %zu lost, %zu fixed, %zu added", counts[0],
                             counts[1], counts[2], counts[3]);
    table_left_out(table, table->rows.count, total);
}
