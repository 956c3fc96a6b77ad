#include "report/history_page.h"

#include <math.h>
#include <strings.h>

#include "base/clock.h"
#include "base/text.h"
#include "report/html.h"
#include "report/view.h"
#include "store/history.h"

enum {
    TREND_POINTS = 400,
    REASON_MAX = 300
};

#define SHAPE_OF struct history_page_run
static const struct field run_fields[] = {
    FIELD(TEXT, run),
    FIELD(TEXT, trigger),
    FIELD(TEXT, repository),
    FIELD(TEXT, branch),
    FIELD(TEXT, commit),
    FIELD(BOOL, uncommitted),
    FIELD(LONG, pull_request),
    FIELD(ENUM, verdict, NAMES(verdict_names)),
    FIELD(TEXT, reason),
    FIELD(REAL, queue_seconds),
    FIELD(REAL, run_seconds),
    FIELD(REAL, gpu_seconds),
    FIELD(TEXT, name),
    FIELD(TEXT, series),
    FIELD(TEXT, server),
    FIELD(TEXT, workflow_run),
    FIELD(LONG, workflow_attempt),
    FIELD(TEXT, logs_url),
    FIELD(BOOL, flaky),
    FIELD(TEXT, cause),
    FIELD(TEXT, rerun_of),
};
static const struct shape run_shape = SHAPE(run_fields);
#undef SHAPE_OF

#define SHAPE_OF struct history_page
static const struct field history_page_fields[] = {
    FIELD(LONG, format),
    FIELD(TEXT, since),
    FIELD(TEXT, until),
    FIELD(TEXT, repository),
    FIELD(VEC, runs, .shape = &run_shape),
    FIELD(STRUCT, usage, .shape = &usage_shape),
    FIELD(VEC, trends, .shape = &trend_shape),
    FIELD(LONG, trends_left_out),
    FIELD(VEC, flaky_tests, .shape = &flaky_test_shape),
};
const struct shape history_page_shape = SHAPE(history_page_fields);
#undef SHAPE_OF

struct walk {
    struct history_page *page;
    struct trends trends;
    struct flaky_search flaky;
};

static void walk_clear(struct walk *walk)
{
    trends_clear(&walk->trends);
    flaky_search_clear(&walk->flaky);
}

static void add_run(struct history_page *page, const struct result *result)
{
    const struct origin *origin = &result->origin;
    AUTO(view) struct view view = {0};
    double queue_seconds = NAN;
    double run_seconds = NAN;

    view_open(&view, result, NULL);
    VEC_EACH (job, &result->jobs) {
        if (job->carried_from)
            continue;
        queue_seconds = fmax(queue_seconds, job->queue_seconds);
        run_seconds = fmax(run_seconds, job->run_seconds);
    }
    *VEC_PUSH(&page->runs) = (struct history_page_run){
        .run = xstrdup(result->run),
        .name = xstrdup(origin->name),
        .trigger = xstrdup(origin->trigger),
        .series = xstrdup(origin->series),
        .server = xstrdup(origin->server),
        .repository = xstrdup(origin->repository),
        .branch = xstrdup(origin->branch),
        .commit = xstrdup(origin->commit),
        .uncommitted = origin->uncommitted,
        .pull_request = origin->pull_request,
        .workflow_run = xstrdup(origin->workflow_run),
        .workflow_attempt = origin->workflow_attempt,
        .rerun_of = xstrdup(origin->rerun_of),
        .logs_url = xstrdup(result->logs_url),
        .verdict = result->verdict,
        .flaky = view.flaky,
        .reason = text_line(view.reason, REASON_MAX),
        .cause = view.explained ? xstrdup(view.explained->cause.text) : NULL,
        .queue_seconds = queue_seconds,
        .run_seconds = run_seconds,
        .gpu_seconds = result->gpu_seconds,
    };
}

static bool first_visit(struct result *result, void *context)
{
    struct walk *walk = context;
    const char *wanted = walk->page->repository;

    if (wanted && strcasecmp(wanted, text_or(result->origin.repository, "")) != 0)
        return true;
    add_run(walk->page, result);
    usage_add(&walk->page->usage, result);
    if (trends_want(result))
        trends_add(&walk->trends, result, result->origin.branch, TREND_POINTS, true);
    flaky_note_failures(&walk->flaky, result);
    return true;
}

static bool second_visit(struct result *result, void *flaky)
{
    flaky_note_passes(flaky, result);
    return true;
}

int history_page_collect(struct history_page *page, const struct store *store, long seconds,
                         const char *repository, struct error *err)
{
    AUTO(walk) struct walk walk = {page};
    double now = clock_wall();
    double since = fmax(now - (double)seconds, 0);

    history_page_clear(page);
    *page = (struct history_page){.format = HISTORY_PAGE_FORMAT,
                                  .since = clock_format(since),
                                  .until = clock_format(now),
                                  .repository = xstrdup(repository),
                                  .usage.days = (seconds + 86399) / 86400};
    if (history_each(store, since, first_visit, &walk, err) < 0)
        return -1;
    if (walk.flaky.candidates.count &&
        history_each(store, since, second_visit, &walk.flaky, err) < 0)
        return -1;
    usage_finish(&page->usage);
    flaky_collect(&walk.flaky, &page->flaky_tests);
    VEC_EACH (trend, &walk.trends.all)
        shape_copy(&trend_shape, VEC_PUSH(&page->trends), trend);
    page->trends_left_out = walk.trends.keys.count - (long)page->trends.count;
    return 0;
}

int history_page_write(const struct history_page *page, int fd)
{
    static const char *const scripts[] = {"page-history-nights.js", "page-history.js", NULL};
    AUTO_FREE char *title =
        xasprintf("History of %s", text_or(page->repository, "all repositories"));
    AUTO(html) struct html html = {0};
    AUTO(buf) struct buf plain = {0};

    usage_text(&plain, &page->usage, false);
    html_begin(&html, fd, title, scripts, buf_text(&plain));
    html_record(&html, "history", &history_page_shape, page);
    return html_end(&html);
}

void history_page_clear(struct history_page *page)
{
    shape_clear(&history_page_shape, page);
}
