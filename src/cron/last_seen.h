/* When nightly and poll last came, and whether they have stopped coming. */
#pragma once

#include "store/store.h"

struct last_seen {
    char *name;   /* "poll", or as in "nightly of cp2k/dbcsr" */
    double age;   /* seconds since it last came */
    double usual; /* the longest of the recent gaps; NAN if it came only once */
    bool stopped; /* it has stayed away for much longer than that */
};

struct last_seen_list {
    struct last_seen *items;
    size_t count;
};

/* Notes a visit. `subject` is what a nightly tests, and NULL for poll. */
int last_seen_note(const struct store *store, const char *subject, struct error *err);
/* Appends one for poll and one for each nightly that has come, from the files of cron/pulses/,
 * whose time is that of the last visit. gc forgets those that have been silent for `keep`. */
int last_seen_read(const struct store *store, struct last_seen_list *visits, struct error *err);
void last_seen_list_clear(struct last_seen_list *visits);
