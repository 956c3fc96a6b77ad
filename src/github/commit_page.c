#include "github/commit_page.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"

enum {
    /* Statuses come newest first, and never change. Ids may be a little out of order. */
    KNOWN_STATUSES_ENOUGH = 50
};

struct page_name *page_name(struct commit_page *page, const char *name)
{
    AUTO_FREE char *context = api_status_context(name);

    VEC_EACH (known, &page->names)
        if (strcasecmp((*known)->name, context) == 0)
            return *known;
    struct page_name *made = xcalloc(1, sizeof(*made));
    made->name = STEAL(context);
    *VEC_PUSH(&page->names) = made;
    return made;
}

static struct page_report *report_with_id(struct page_reports *reports, long id)
{
    size_t at = 0;

    while (at < reports->count && reports->items[at].id < id)
        at++;
    if (at < reports->count && reports->items[at].id == id)
        return &reports->items[at];
    VEC_PUSH(reports);
    memmove(reports->items + at + 1, reports->items + at,
            (reports->count - at - 1) * sizeof(*reports->items));
    reports->items[at] = (struct page_report){.id = id};
    return &reports->items[at];
}

struct reader {
    struct commit_page *page;
    enum channel channel;
    long newest;
    long known;
};

static bool take_report(void *context, const struct commit_report *given)
{
    struct reader *reader = context;
    const char *fragment = given->url ? strchr(given->url, '#') : NULL;

    if (text_starts(given->name, PAGE_PREFIX)) {
        struct page_name *name = page_name(reader->page, given->name);
        struct page_report *report = report_with_id(&name->reports[reader->channel], given->id);

        report->state = given->state;
        report->stamp = stamp_parse(reader->channel == CHANNEL_CHECK ? given->note : fragment);
        replace(&report->text, xstrdup(text_or(given->title, "")));
        replace(&report->url, given->url ? xstrndup(given->url, strcspn(given->url, "#")) : NULL);
        reader->page->used[reader->channel] = true;
    }
    if (reader->channel == CHANNEL_CHECK)
        return true;
    reader->newest = MAX(reader->newest, given->id);
    reader->known += given->id <= reader->page->newest_status;
    return reader->known < KNOWN_STATUSES_ENOUGH;
}

int page_read(struct commit_page *page, struct client *client, const char *commit,
              enum channel channel, struct error *err)
{
    struct reader reader = {page, channel, page->newest_status};
    struct error why;
    int status = (channel == CHANNEL_CHECK ? api_check_runs : api_statuses)(
        client, commit, take_report, &reader, &why);

    if (status < 0 && error_is_temporary(&why))
        return fail_from(err, &why);
    if (status == 0)
        page->newest_status = reader.newest;
    page->asked[channel] = true;
    page->closed[channel] = status < 0;
    return 0;
}

void commit_page_clear(struct commit_page *page)
{
    VEC_EACH (name, &page->names) {
        for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++) {
            VEC_EACH (report, &(*name)->reports[channel]) {
                free(report->text);
                free(report->url);
            }
            free((*name)->reports[channel].items);
        }
        free((*name)->name);
        free(*name);
    }
    free(page->names.items);
    *page = (struct commit_page){0};
}

struct page_report *page_last(const struct page_name *name, enum channel channel)
{
    const struct page_reports *reports = &name->reports[channel];

    return reports->count ? &reports->items[reports->count - 1] : NULL;
}

const struct page_report *page_verdict(const struct page_name *name)
{
    const struct page_report *status = page_last(name, CHANNEL_STATUS);
    const struct page_report *check = page_last(name, CHANNEL_CHECK);
    const struct page_report *worse = status ? status : check;

    /* A check run stays unfinished once its maker's token is gone. */
    if (status && check && check->state != COMMIT_PENDING && check->state > status->state)
        worse = check;
    if (worse && worse->state == COMMIT_SUCCESS && page_failure(name))
        return page_failure(name);
    return worse;
}

static bool stands(const struct page_reports *reports, const struct page_report *report)
{
    if (!report->stamp.failed)
        return false;
    for (const struct page_report *later = report + 1; later < reports->items + reports->count;
         later++)
        if (later->stamp.passed && stamp_may_replace(&later->stamp, &report->stamp))
            return false;
    return true;
}

/* The newest that `ours` may, or may not, replace; with NULL, of all. */
static const struct page_report *find_failure(const struct page_name *name,
                                              const struct stamp *ours, bool replaceable)
{
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        const struct page_reports *reports = &name->reports[channel];

        for (size_t i = reports->count; i--;)
            if (stands(reports, &reports->items[i]) &&
                (!ours || stamp_may_replace(ours, &reports->items[i].stamp) == replaceable))
                return &reports->items[i];
    }
    return NULL;
}

const struct page_report *page_failure(const struct page_name *name)
{
    return find_failure(name, NULL, false);
}

const struct page_report *page_own_failure(const struct page_name *name, const struct stamp *ours)
{
    return find_failure(name, ours, true);
}

const struct page_report *page_foreign_failure(const struct page_name *name,
                                               const struct stamp *ours)
{
    return find_failure(name, ours, false);
}

bool page_counts_for(const struct page_name *name, struct stamp_id overall)
{
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++)
        VEC_EACH (report, &name->reports[channel])
            if (stamp_id_same(report->stamp.overall, overall))
                return true;
    return false;
}

bool page_is_past_pull(const struct page_name *name)
{
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++)
        VEC_EACH (report, &name->reports[channel])
            if (report->stamp.by_pull || report->state == COMMIT_SUCCESS)
                return true;
    return false;
}

bool page_awaits_pull(const struct page_name *name)
{
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++)
        VEC_EACH (report, &name->reports[channel])
            if (report->stamp.before_pull)
                return true;
    return false;
}

bool page_has_rerun(const struct page_name *name, const struct stamp *ours)
{
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++)
        VEC_EACH (report, &name->reports[channel])
            if (stamp_is_rerun(&report->stamp, ours))
                return true;
    return false;
}
