/* Time and durations, in seconds. */
#pragma once

#include <time.h>

#include "base/error.h"

/* For measuring and for deadlines; means nothing to another process. */
double clock_now(void);
/* Since the epoch, on this host. */
double clock_wall(void);
double clock_seconds(struct timespec time);
/* Returns early when a signal is caught. */
void clock_sleep(double seconds);

/* As in 2026-12-25T11:42:10Z. */
char *clock_format(double epoch);
/* Reads that form, also with a fraction or a zone offset; NAN for anything else, or NULL. */
double clock_parse(const char *text);

/* Reads whole numbers with units, as in 90s, 20m, 4h, 7d or 1h30m, up to 100 years. */
int duration_parse(const char *text, long *seconds, struct error *err);

/* For people: 0.4s, 54s, 3m05s, 2h10m, 3d04h; "-" for NAN. Use as duration_text(x).text. */
struct duration_text {
    char text[32];
};
struct duration_text duration_text(double seconds);
