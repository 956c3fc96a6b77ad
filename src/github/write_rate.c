#include "github/write_rate.h"

#include <math.h>
#include <string.h>

enum {
    MINUTE = 61,
    HOUR = 3600,
    PROGRESS_PER_HOUR = 150,
};

/* One report may take several writes. */
static const size_t per_minute[] = {
    [WRITE_PROGRESS] = 25, [WRITE_VERDICT] = 68, [WRITE_OVERALL] = 74};

/* Another host's clock may be ahead of ours. */
static double wait_for_room(const struct sent *sent, size_t most, double span, double now)
{
    if (sent->writes.count < most)
        return 0;
    double left = sent->writes.items[sent->writes.count - most].at + span - now;
    return left > 2 * span ? 0 : fmax(left, 0);
}

double write_rate_wait(const struct sent *sent, enum write_kind kind, double now)
{
    return fmax(wait_for_room(sent, per_minute[kind], MINUTE, now),
                kind == WRITE_PROGRESS ? wait_for_room(sent, PROGRESS_PER_HOUR, HOUR, now) : 0);
}

void write_rate_note(struct sent *sent, long writes, double now)
{
    for (long i = 0; i < writes; i++) {
        if (sent->writes.count >= PROGRESS_PER_HOUR)
            memmove(sent->writes.items, sent->writes.items + 1,
                    (sent->writes.count - 1) * sizeof(*sent->writes.items));
        else
            VEC_PUSH(&sent->writes);
        sent->writes.items[sent->writes.count - 1].at = now;
    }
}
