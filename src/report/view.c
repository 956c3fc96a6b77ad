#include "report/view.h"

#include <math.h>

#include "base/buf.h"
#include "base/text.h"
#include "report/words.h"
#include "result/run_verdict.h"

const char *job_group(const struct job_result *job)
{
    return text_or(job->group, text_or(job->name, ""));
}

bool view_includes(const struct view *view, const struct job_result *job)
{
    return !view->whole || job->side != SIDE_BEFORE;
}

const char *view_title_suffix(const struct view *view)
{
    if (view->flaky && view->verdict == VERDICT_PASSED)
        return VIEW_FLAKY_SUFFIX;
    if (!view->allowed)
        return "";
    return view->items->side == SIDE_BEFORE ? ", on the base commit"
                                            : ", which allow-failure permits";
}

char *view_cause_place(const struct view *view)
{
    const struct job_result *job = view->explained;
    struct buf text = {0};

    buf_printf(&text, "line %ld of the log of %s'%s'", job->cause.line,
               job_deciding_step(job) ? "step " : "", job->cause.step);
    if (view->count > 1)
        buf_printf(&text, " in job '%s'", job->name);
    return buf_take(&text);
}

static void find_explained(struct view *view)
{
    const struct job_result *worst =
        jobs_worst(view->items, view->count, view->whole ? view->result : NULL);

    if (!worst || !worst->cause.text || !view_includes(view, worst))
        return;
    bool is_red = verdict_is_bad(worst->verdict) && !job_is_allowed(worst);
    if (view->state == STATE_FINISHED ? worst->verdict == view->verdict : is_red)
        view->explained = worst;
}

static void add_count(struct buf *out, size_t count, const char *word)
{
    if (count)
        buf_printf(out, "%s%zu %s", out->length ? ", " : "", count, word);
}

char *view_verdict_counts(const struct view *view)
{
    size_t states[STATE_FINISHED + 1] = {0};
    size_t verdicts[VERDICT_COUNT] = {0};
    struct buf text = {0};

    VEC_EACH (job, view) {
        states[job->state]++;
        verdicts[job->verdict] += job->state == STATE_FINISHED;
    }
    for (int state = STATE_RUNNING; state >= STATE_WAITING; state--)
        add_count(&text, states[state], state_names[state]);
    for (int verdict = 0; verdict < VERDICT_COUNT; verdict++)
        add_count(&text, verdicts[verdict], verdict_word(verdict));
    return buf_take(&text);
}

char *view_carried_words(const struct view *view)
{
    if (!view->carried)
        return NULL;
    if (view->carried == view->count)
        return xstrdup("carried over");
    return xasprintf("%zu of %zu carried over", view->carried, view->count);
}

static void widen(struct span *span, double value)
{
    span->least = fmin(span->least, value);
    span->most = fmax(span->most, value);
}

static void add_up(struct view *view)
{
    view->tests = (struct test_totals){UNKNOWN, UNKNOWN, UNKNOWN};
    view->queue_seconds = view->run_seconds = (struct span){NAN, NAN};
    VEC_EACH (job, view) {
        if (view_includes(view, job))
            test_totals_add(&view->tests, &job->tests);
        view->flaky |= job->flaky && view_includes(view, job);
        view->carried += job->carried_from != NULL;
        widen(&view->queue_seconds, job->queue_seconds);
        widen(&view->run_seconds, job->run_seconds);
        view->gpu_seconds += isnan(job->gpu_seconds) ? 0 : job->gpu_seconds;
    }
}

static char *waiting_reason(const struct view *view)
{
    const struct job_result *first = view->count == 1 ? view->items : NULL;
    struct buf text = {0};

    if (view->count > 1) {
        AUTO_FREE char *counts = view_verdict_counts(view);

        buf_puts(&text, counts);
        VEC_EACH (job, view)
            if (!first && view->state == STATE_QUEUED && job->state == STATE_QUEUED)
                first = job;
    }
    if (first && first->reason)
        buf_printf(&text, "%s%s", text.length ? ": " : "", first->reason);
    if (first && first->state == STATE_QUEUED && *words_time(first->estimated_start).text)
        buf_printf(&text, "%sestimated start %s", text.length ? "; " : "",
                   words_time(first->estimated_start).text);
    return buf_take(&text);
}

static void conclude_group(struct view *view)
{
    view->state = jobs_state(view->items, view->count);
    view->exit_code = UNKNOWN;
    if (view->state != STATE_FINISHED) {
        view->reason = waiting_reason(view);
        return;
    }
    const struct job_result *worst = jobs_worst(view->items, view->count, NULL);
    view->verdict = worst ? worst->verdict : VERDICT_SKIPPED;
    view->exit_code = worst ? worst->exit_code : 0;
    view->allowed = worst && job_is_allowed(worst);
    AUTO_FREE char *counts = view_verdict_counts(view);
    AUTO_FREE char *flaky = jobs_flaky_words(view->items, view->count);
    const char *reason = worst ? text_or(worst->reason, "") : "no job of that name";
    if (view->count <= 1 || view->verdict == VERDICT_SKIPPED)
        view->reason = xstrdup(reason);
    else if (view->verdict == VERDICT_PASSED)
        view->reason = xasprintf("of %zu shards, %s%s", view->count, counts, flaky);
    else
        view->reason = xasprintf("job '%s': %s (%s)", worst->name, reason, counts);
}

/* In a comparison, a job can pass while its metric has regressed. */
static void fail_on_regression(struct view *view)
{
    long first = view->items - view->result->jobs.items;

    VEC_EACH (job, &view->result->comparison.jobs) {
        if (job->after < first || job->after >= first + (long)view->count)
            continue;
        VEC_EACH (metric, &job->metrics) {
            if (!metric->regressed)
                continue;
            view->verdict = VERDICT_FAILED;
            view->exit_code = EXIT_EXPECTATION;
            view->allowed = view->items->allow_failure;
            replace(&view->reason,
                    xasprintf("metric '%s' went from %s to %s", metric->name,
                              words_number(metric->before).text, words_number(metric->after).text));
            return;
        }
    }
}

/* The shards of a group follow one another in a plan. */
static void open_group(struct view *view, const struct result *result, size_t first)
{
    const struct job_result *jobs = result->jobs.items;
    size_t end = first;

    while (end < result->jobs.count && text_same(job_group(&jobs[end]), job_group(&jobs[first])))
        end++;
    *view = (struct view){
        .result = result, .items = end > first ? jobs + first : NULL, .count = end - first};
    add_up(view);
    conclude_group(view);
    find_explained(view);
    if (view->items && view->verdict == VERDICT_PASSED)
        fail_on_regression(view);
}

void view_open(struct view *view, const struct result *result, const char *group)
{
    if (group) {
        size_t first = 0;

        while (first < result->jobs.count &&
               !text_same(job_group(&result->jobs.items[first]), group))
            first++;
        open_group(view, result, first);
        return;
    }
    *view = (struct view){.result = result,
                          .items = result->jobs.items,
                          .count = result->jobs.count,
                          .whole = true,
                          .state = result->state,
                          .verdict = result->verdict,
                          .exit_code = result->exit_code};
    add_up(view);
    find_explained(view);
    view->reason =
        view->state == STATE_FINISHED ? xstrdup(text_or(result->reason, "")) : waiting_reason(view);
}

bool view_next_group(struct view *group, const struct view *of)
{
    size_t done = group->items ? (size_t)(group->items - of->items) + group->count : 0;

    view_clear(group);
    if (done >= of->count)
        return false;
    open_group(group, of->result, (size_t)(of->items - of->result->jobs.items) + done);
    return true;
}

void view_clear(struct view *view)
{
    free(view->reason);
    *view = (struct view){0};
}
