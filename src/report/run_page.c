#include "report/run_page.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "checks/gpu.h"
#include "report/compare_tables.h"
#include "report/html.h"
#include "report/page_logs.h"
#include "report/run_facts.h"
#include "report/run_tables.h"
#include "report/scaling.h"
#include "report/terminal.h"
#include "report/trends.h"
#include "report/words.h"
#include "store/evidence.h"
#include "store/history.h"

/* What keeps the page quick to write and to open, whatever the run's size. */
enum {
    ROWS = 1000,
    GPU_JOBS = 24,
    GPU_POINTS = 240,
    TEST_LINE_MAX = 256 * 1024,
    TEST_BYTES = 16 * 1024 * 1024,  /* of the list of all tests */
    OUTPUT_BYTES = 4 * 1024 * 1024, /* of failed tests with their output */
    TREND_POINTS = 30,
    HISTORY_HEADS = 1000, /* runs to look at for them */
    HISTORY_JOBS = 600
};

struct page {
    const struct run *run;
    const struct result *result;
    struct html html;
    size_t gpu_jobs;
    size_t test_bytes;
    size_t output_bytes;
};

static void page_clear(struct page *page)
{
    html_clear(&page->html);
}

struct heading {
    const char *title;
    const char *reason;
    const char *caveat;
    bool came_over_ssh;
};

#define SHAPE_OF struct heading
static const struct field heading_fields[] = {
    FIELD(TEXT, title),
    FIELD(TEXT, reason),
    FIELD(TEXT, caveat),
    FIELD(BOOL, came_over_ssh),
};
static const struct shape heading_shape = SHAPE(heading_fields);
#undef SHAPE_OF

static void put_head(struct page *page, const char *kind, const struct result *result)
{
    struct result head = *result;

    head.jobs.count = 0;
    head.comparison.jobs.count = 0;
    head.archive = NULL;
    html_record(&page->html, kind, &result_shape, &head);
}

static void put_run(struct page *page, const struct view *view)
{
    const struct heading heading = {words_title(view->state, view->verdict), view->reason,
                                    words_caveat(view->verdict), page->run->spec.came_over_ssh};

    put_head(page, "run", page->result);
    html_record(&page->html, "heading", &heading_shape, &heading);
}

/* The runs that a rerun builds on, so that the page can link to their logs. */
static void put_earlier_runs(struct page *page)
{
    AUTO(strv) struct strv ids = {0};
    AUTO(result) struct result earlier = {0};

    if (page->result->origin.rerun_of)
        strv_push(&ids, page->result->origin.rerun_of);
    VEC_EACH (job, &page->result->jobs)
        if (job->carried_from && !strv_has(&ids, job->carried_from))
            strv_push(&ids, job->carried_from);
    VEC_EACH (id, &ids)
        if (history_load(&page->run->store, *id, &earlier))
            put_head(page, "earlier", &earlier);
}

/* Empties `tables`, for the next set. */
static void put_table_set(struct page *page, const char *kind, struct tables *tables)
{
    tables_tidy(tables);
    html_record(&page->html, kind, &tables_shape, tables);
    tables_clear(tables);
}

static void put_tables(struct page *page, const struct view *view)
{
    AUTO(scaling) struct scaling scaling = {0};
    AUTO(tables) struct tables tables = {0};

    if (compare_tables_apply(view)) {
        compare_tables_add(&tables, view, ROWS);
        put_table_set(page, "sides", &tables);
    } else {
        run_tables_metrics(&tables, view, ROWS);
        put_table_set(page, "metrics", &tables);
    }
    scaling_collect(&scaling, view);
    html_record(&page->html, "scaling", &scaling_shape, &scaling);
    scaling_tables(&tables, &scaling, ROWS);
    put_table_set(page, "variants", &tables);
    run_tables_notes(&tables, view, ROWS);
    put_table_set(page, "notes", &tables);
    run_facts_add(&tables, view);
    put_table_set(page, "facts", &tables);
}

static void put_test(struct page *page, const char *line)
{
    AUTO(test_case) struct test_case test = {0};
    size_t length = strlen(line);
    /* Copying is far cheaper than parsing. Inside a string, quotes are escaped. */
    bool failed = strstr(line, "\"status\":\"failed\"");

    if (failed && page->output_bytes < OUTPUT_BYTES) {
        page->output_bytes += length;
        html_json(&page->html, "test", line);
        return;
    }
    if (page->test_bytes >= TEST_BYTES)
        return;
    if (failed && shape_parse(&test_case_shape, &test, line, NULL) == 0) {
        replace(&test.output, NULL);
        AUTO_FREE char *shorter = shape_format(&test_case_shape, &test, SHAPE_LINE);
        page->test_bytes += strlen(shorter);
        html_json(&page->html, "test", shorter);
    } else {
        page->test_bytes += length;
        html_json(&page->html, "test", line);
    }
}

static void put_tests(struct page *page, size_t position)
{
    AUTO_FREE char *path = evidence_tests(page->run, position);
    int fd = file_open_untrusted(path);

    if (fd < 0)
        return;
    FILE *file = must(fdopen(fd, "r"));
    AUTO_FREE char *line = xrealloc(NULL, TEST_LINE_MAX);
    long left = page->result->jobs.items[position].tests.total;
    while (left-- > 0 && fgets(line, TEST_LINE_MAX, file))
        put_test(page, line);
    fclose(file);
}

/* Of a carried job, this run knows only the tests that its result names. */
static void put_carried_tests(struct page *page, const struct job_result *job)
{
    VEC_EACH (test, &job->failed_tests) {
        AUTO_FREE char *line = shape_format(&test_case_shape, test, SHAPE_LINE);

        put_test(page, line);
    }
}

static void add_real(struct buf *json, double value)
{
    if (isfinite(value))
        buf_printf(json, "%.7g", value);
    else
        buf_puts(json, "null");
}

/* A record for each step: [[seconds after the job's start, percent, MiB], ...]. */
static bool put_gpu_use(struct page *page, const struct job_result *job, size_t position)
{
    bool any = false;

    for (size_t i = 0; i < job->steps.count; i++) {
        AUTO_FREE char *path = evidence_gpu_samples(page->run, position, i);
        AUTO(gpu_series) struct gpu_series series = {0};
        AUTO(buf) struct buf json = {0};

        gpu_series_read(path, GPU_POINTS, &series);
        VEC_EACH (point, &series) {
            buf_puts(&json, json.length ? "],[" : "[[");
            add_real(&json, fmax(job->steps.items[i].started, 0) + point->seconds);
            buf_putc(&json, ',');
            add_real(&json, point->utilization);
            buf_putc(&json, ',');
            add_real(&json, point->memory_mib);
        }
        if (json.length) {
            buf_puts(&json, "]]");
            html_json(&page->html, "gpu", json.data);
            any = true;
        }
    }
    return any;
}

/* The records that follow a job's are about that job. */
static void put_job(struct page *page, const struct job_result *job)
{
    size_t position = (size_t)(job - page->result->jobs.items);
    bool sampled = !isnan(job->gpu.peak_utilization) || !isnan(job->gpu.peak_memory_mib);
    struct job_result brief = *job;

    brief.failed_tests.count = 0;
    brief.flaky_tests.count = 0;
    html_record(&page->html, "job", &job_result_shape, &brief);
    if (job->carried_from)
        put_carried_tests(page, job);
    else if (job->tests.total > 0)
        put_tests(page, position);
    if (sampled && page->gpu_jobs < GPU_JOBS)
        page->gpu_jobs += put_gpu_use(page, job, position);
}

struct search {
    const struct page *page;
    struct trends trends;
    size_t heads;
    size_t loads;
};

static bool is_comparable(const struct result *past, const struct result *now)
{
    AUTO_FREE char *its_key = job_key_text(job_key_of(&past->origin, past->mode, NULL));
    AUTO_FREE char *our_key = job_key_text(job_key_of(&now->origin, now->mode, NULL));

    return trends_want(past) && !text_same(past->run, now->run) && text_same(its_key, our_key) &&
           (past->origin.default_branch || text_same(past->origin.branch, now->origin.branch));
}

static bool add_past(struct result *head, void *context)
{
    struct search *search = context;
    AUTO(result) struct result past = {0};
    bool wants_more = false;

    if (is_comparable(head, search->page->result) &&
        history_load(&search->page->run->store, head->run, &past)) {
        trends_add(&search->trends, &past, NULL, TREND_POINTS, false);
        search->loads += 1 + past.jobs.count;
    }
    VEC_EACH (trend, &search->trends.all)
        wants_more |= trend->points.count < TREND_POINTS;
    return wants_more && ++search->heads < HISTORY_HEADS && search->loads < HISTORY_JOBS;
}

static void put_trends(struct page *page)
{
    struct search search = {.page = page};

    trends_add(&search.trends, page->result, NULL, TREND_POINTS, true);
    if (search.trends.all.count)
        history_each_head(&page->run->store, 0, add_past, &search, NULL);
    VEC_EACH (trend, &search.trends.all)
        html_record(&page->html, "trend", &trend_shape, trend);
    trends_clear(&search.trends);
}

int run_page_write(const struct run *run, const struct result *result, int fd)
{
    static const char *const scripts[] = {"page-run-log.js",      "page-run-failures.js",
                                          "page-run-tests.js",    "page-run-comparison.js",
                                          "page-run-timeline.js", "page-run-plots.js",
                                          "page-run.js",          NULL};
    AUTO(page) struct page page = {run, result};
    AUTO(view) struct view view = {0};
    AUTO(buf) struct buf plain = {0};

    view_open(&view, result, NULL);
    AUTO_FREE char *title = xasprintf("%s: %s", words_title(view.state, view.verdict),
                                      text_or(result->origin.name, run->id));
    terminal_summary(&plain, result, false);
    html_begin(&page.html, fd, title, scripts, plain.data);
    put_run(&page, &view);
    put_earlier_runs(&page);
    put_tables(&page, &view);
    VEC_EACH (job, &result->jobs)
        put_job(&page, job);
    page_logs_write(&page.html, run, result);
    if (!result->comparison.base)
        put_trends(&page);
    return html_end(&page.html);
}
