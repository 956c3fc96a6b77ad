/* When nightly and poll last came, and whether they have stopped coming. */
#pragma once

#include "store/store.h"

struct pulse {
    char *name;   /* "poll", or as in "nightly of cp2k/dbcsr" */
    double age;   /* seconds since it last came */
    double usual; /* the longest of the recent gaps; NAN if it came only once */
    bool stopped; /* it has stayed away for much longer than that */
};

struct pulses {
    struct pulse *items;
    size_t count;
};

/* Notes a visit. `subject` is what a nightly tests, and NULL for poll. */
int pulse_beat(const struct store *store, const char *subject, struct error *err);
/* Appends one for poll and one for each nightly that has come, from the files of cron/pulses/,
 * whose time is that of the last visit. gc forgets those that have been silent for `keep`. */
int pulse_list(const struct store *store, struct pulses *pulses, struct error *err);
void pulses_clear(struct pulses *pulses);
