#include "report/usage.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "report/terminal.h"
#include "report/words.h"
#include "store/history.h"

enum {
    NIGHTS_SHOWN = 14,
    PULL_REQUESTS_SHOWN = 8,
    REASON_MAX = 70
};

#define SHAPE_OF struct night
static const struct field night_fields[] = {
    FIELD(TEXT, run),
    FIELD(TEXT, repository),
    FIELD(TEXT, branch),
    FIELD(TEXT, commit),
    FIELD(ENUM, verdict, NAMES(verdict_names)),
    FIELD(TEXT, reason),
};
static const struct shape night_shape = SHAPE(night_fields);
#undef SHAPE_OF

#define SHAPE_OF struct spending
static const struct field spending_fields[] = {
    FIELD(TEXT, repository),
    FIELD(LONG, pull_request),
    FIELD(LONG, runs),
    FIELD(REAL, gpu_seconds),
};
static const struct shape spending_shape = SHAPE(spending_fields);
#undef SHAPE_OF

#define SHAPE_OF struct usage
static const struct field usage_fields[] = {
    FIELD(LONG, days),
    FIELD(LONG, runs),
    FIELD(REAL, gpu_seconds),
    FIELD(VEC, nights, .shape = &night_shape),
    FIELD(VEC, spending, .shape = &spending_shape),
};
const struct shape usage_shape = SHAPE(usage_fields);
#undef SHAPE_OF

void usage_add(struct usage *usage, const struct result *result)
{
    const struct origin *origin = &result->origin;
    double cost = isnan(result->gpu_seconds) ? 0 : result->gpu_seconds;

    usage->runs++;
    usage->gpu_seconds += cost;
    *VEC_PUSH(&usage->spending) =
        (struct spending){xstrdup(origin->repository),
                          origin->pull_request > 0 ? origin->pull_request : UNKNOWN, 1, cost};
    if (text_same(origin->trigger, "nightly"))
        *VEC_PUSH(&usage->nights) =
            (struct night){xstrdup(result->run),    xstrdup(origin->repository),
                           xstrdup(origin->branch), xstrdup(origin->commit),
                           result->verdict,         xstrdup(result->reason)};
}

static int order_texts(const char *a, const char *b)
{
    return strcmp(text_or(a, ""), text_or(b, ""));
}

static int order_branches(const struct night *a, const struct night *b)
{
    int order = order_texts(a->repository, b->repository);

    return order ? order : order_texts(a->branch, b->branch);
}

static int by_branch_and_age(const void *left, const void *right)
{
    const struct night *a = left;
    const struct night *b = right;
    int order = order_branches(a, b);

    return order ? order : order_texts(b->run, a->run);
}

static int by_spender(const void *left, const void *right)
{
    const struct spending *a = left;
    const struct spending *b = right;
    int order = order_texts(a->repository, b->repository);

    return order ? order
                 : (a->pull_request > b->pull_request) - (a->pull_request < b->pull_request);
}

static int by_cost(const void *left, const void *right)
{
    const struct spending *a = left;
    const struct spending *b = right;

    if (order_texts(a->repository, b->repository) || a->gpu_seconds == b->gpu_seconds)
        return by_spender(a, b);
    return a->gpu_seconds > b->gpu_seconds ? -1 : 1;
}

void usage_finish(struct usage *usage)
{
    struct spending *all = usage->spending.items;
    size_t kept = 0;

    if (usage->nights.count)
        qsort(usage->nights.items, usage->nights.count, sizeof(struct night), by_branch_and_age);
    if (!all)
        return;
    qsort(all, usage->spending.count, sizeof(*all), by_spender);
    VEC_EACH (one, &usage->spending) {
        if (kept && by_spender(&all[kept - 1], one) == 0) {
            all[kept - 1].runs += one->runs;
            all[kept - 1].gpu_seconds += one->gpu_seconds;
            free(one->repository);
        } else {
            all[kept++] = *one;
        }
    }
    usage->spending.count = kept;
    qsort(all, kept, sizeof(*all), by_cost);
}

static bool visit(struct result *result, void *usage)
{
    usage_add(usage, result);
    return true;
}

int usage_collect(struct usage *usage, const struct store *store, struct error *err)
{
    usage_clear(usage);
    *usage = (struct usage){.days = USAGE_DAYS};
    if (history_each_head(store, clock_wall() - USAGE_DAYS * 86400.0, visit, usage, err) < 0)
        return -1;
    usage_finish(usage);
    return 0;
}

static void add_branch(struct table *table, const struct night *nights, size_t count)
{
    static const char marks[VERDICT_COUNT] = {
        [VERDICT_NONE] = '?',           [VERDICT_REFUSED] = 'R', [VERDICT_FAILED] = 'F',
        [VERDICT_OUT_OF_MEMORY] = 'M',  [VERDICT_TIMEOUT] = 'T', [VERDICT_CANCELLED] = 'C',
        [VERDICT_INFRASTRUCTURE] = '!', [VERDICT_PASSED] = '+',  [VERDICT_SKIPPED] = '-',
    };
    AUTO_FREE char *reason = text_line(text_or(nights->reason, ""), REASON_MAX);
    AUTO(buf) struct buf strip = {0};

    for (size_t i = count < NIGHTS_SHOWN ? count : NIGHTS_SHOWN; i-- > 0;)
        buf_putc(&strip, marks[nights[i].verdict]);
    table_text(table, nights->repository);
    table_text(table, nights->branch);
    table_text(table, strip.data);
    table_text(table, nights->run);
    table_cell(table, words_tone(nights->verdict), "%s", verdict_word(nights->verdict));
    table_text(table, nights->verdict == VERDICT_PASSED ? NULL : reason);
}

static void add_nights(struct tables *tables, const struct usage *usage)
{
    struct table *table =
        tables_add(tables, "Recent nights", "repository|branch|>nights|latest|verdict|reason");
    const struct night *nights = usage->nights.items;

    for (size_t first = 0, end = 0; first < usage->nights.count; first = end) {
        while (end < usage->nights.count && order_branches(&nights[first], &nights[end]) == 0)
            end++;
        add_branch(table, nights + first, end - first);
    }
    table->footer = xstrdup("oldest first: + green, F red, T time limit, M memory, "
                            "! cluster fault, C cancelled, R refused, - skipped");
}

static void add_cost(struct table *table, const char *repository, const char *what,
                     const struct spending *cost)
{
    table_text(table, text_or(repository, "(none)"));
    table_text(table, what);
    table_cell(table, TONE_PLAIN, "%ld", cost->runs);
    table_text(table, words_gpu_hours(cost->gpu_seconds).text);
}

static void add_repository(struct table *table, const struct spending *parts, size_t count)
{
    struct spending total = {0};
    struct spending rest = {0};
    size_t pull_requests = 0;

    for (size_t i = 0; i < count; i++) {
        total.runs += parts[i].runs;
        total.gpu_seconds += parts[i].gpu_seconds;
    }
    add_cost(table, parts->repository, "all", &total);
    for (const struct spending *part = parts; part < parts + count; part++) {
        if (part->pull_request == UNKNOWN)
            continue;
        if (pull_requests++ < PULL_REQUESTS_SHOWN) {
            AUTO_FREE char *what = xasprintf("pull request #%ld", part->pull_request);

            add_cost(table, part->repository, what, part);
        } else {
            rest.runs += part->runs;
            rest.gpu_seconds += part->gpu_seconds;
        }
    }
    if (rest.runs)
        add_cost(table, parts->repository,
                 words_count(pull_requests - PULL_REQUESTS_SHOWN, "other pull request").text,
                 &rest);
}

void usage_text(struct buf *out, const struct usage *usage, bool colour)
{
    AUTO_FREE char *title = xasprintf("GPU-hours of the last %ld days", usage->days);
    const struct spending *all = usage->spending.items;
    AUTO(tables) struct tables tables = {0};

    add_nights(&tables, usage);
    struct table *table = tables_add(&tables, title, "repository|for|>runs|>GPU-hours");
    for (size_t first = 0, end = 0; first < usage->spending.count; first = end) {
        while (end < usage->spending.count &&
               order_texts(all[first].repository, all[end].repository) == 0)
            end++;
        add_repository(table, all + first, end - first);
    }
    tables_tidy(&tables);
    terminal_tables(out, &tables, colour);
}

void usage_clear(struct usage *usage)
{
    shape_clear(&usage_shape, usage);
}
