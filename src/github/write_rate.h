/* Keeping a run within the rate at which GitHub takes new content: 80 writes a minute and 500 an
 * hour. Progress gets a small share, so that there is always room for verdicts. */
#pragma once

#include "github/sent.h"

enum write_kind {
    WRITE_PROGRESS,
    WRITE_VERDICT,
    WRITE_OVERALL
};

/* Seconds until a report of that kind may go out; 0 for now. `now` is by clock_wall(). */
double write_rate_wait(const struct sent *sent, enum write_kind kind, double now);
void write_rate_note(struct sent *sent, long writes, double now);
