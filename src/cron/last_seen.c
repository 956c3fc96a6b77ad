#include "cron/last_seen.h"

#include <math.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "cron/state.h"

enum {
    GAPS_KEPT = 10, /* enough nights to include a weekend */
    POLL_PATIENCE = 30 * 60,
    NIGHTLY_PATIENCE = 2 * 24 * 60 * 60,
};

struct record {
    long format;
    char *name;
    struct strv gaps; /* seconds, newest first */
};

#define SHAPE_OF struct record
static const struct field record_fields[] = {
    FIELD(LONG, format),
    FIELD(TEXT, name),
    FIELD(STRV, gaps),
};
static const struct shape record_shape = SHAPE(record_fields);
#undef SHAPE_OF

static void record_clear(struct record *record)
{
    shape_clear(&record_shape, record);
}

int last_seen_note(const struct store *store, const char *subject, struct error *err)
{
    AUTO(record) struct record before = {0};
    AUTO(record) struct record now = {0};
    AUTO_FREE char *name = subject ? state_name(subject, NULL) : xstrdup("poll");
    AUTO_FREE char *path = store_path(store, STORE_LAST_SEEN "/%s.json", name);

    if (store_make(store, STORE_LAST_SEEN, err) < 0)
        return -1;
    now.name = subject ? xasprintf("nightly of %s", subject) : xstrdup("poll");
    if (state_load(&record_shape, &before, path, NULL) > 0)
        strv_pushf(&now.gaps, "%.0f", fmax(0, file_age(path)));
    VEC_EACH (gap, &before.gaps)
        if (now.gaps.count < GAPS_KEPT)
            strv_push(&now.gaps, *gap);
    return state_save(&record_shape, &now, path, err);
}

int last_seen_read(const struct store *store, struct last_seen_list *visits, struct error *err)
{
    AUTO_FREE char *folder = store_path(store, STORE_LAST_SEEN);
    AUTO(strv) struct strv names = {0};

    if (dir_list(folder, &names, err) < 0)
        return -1;
    VEC_EACH (name, &names) {
        AUTO_FREE char *path = path_join(folder, *name);
        AUTO(record) struct record record = {0};

        if (state_load(&record_shape, &record, path, NULL) <= 0 || !record.name)
            continue;
        double patience = text_same(record.name, "poll") ? POLL_PATIENCE : NIGHTLY_PATIENCE;
        struct last_seen *visit = VEC_PUSH(visits);
        *visit =
            (struct last_seen){.name = STEAL(record.name), .age = file_age(path), .usual = NAN};
        VEC_EACH (gap, &record.gaps)
            visit->usual = fmax(visit->usual, (double)text_count(*gap));
        visit->stopped = visit->age > fmax(patience, 2 * visit->usual);
    }
    return 0;
}

void last_seen_list_clear(struct last_seen_list *visits)
{
    VEC_EACH (visit, visits)
        free(visit->name);
    free(visits->items);
    *visits = (struct last_seen_list){0};
}
