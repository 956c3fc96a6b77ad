/* Cutting a log into lines, in one pass and in constant memory.
 *
 * A line ends at LF, CR or both. Terminal escape sequences are left out and NUL reads as a space.
 * A line longer than LOG_WINDOW comes in windows, each of which starts with the end of the last. */
#pragma once

#include <stddef.h>

#include "base/escape.h"
#include "base/masked_file.h"

enum {
    LOG_WINDOW = 16 * 1024,
    LOG_OVERLAP = 2 * 1024,
    /* How far each window is from the last: one byte stays before the overlap, for '^'. */
    LOG_STRIDE = LOG_WINDOW - LOG_OVERLAP - 1
};

/* Start with the first two, and zeros. */
struct log_lines {
    void (*take)(void *context, const struct log_lines *line);
    void *context;

    char text[LOG_WINDOW + 1];
    size_t length;
    long line_feeds; /* before this line */
    bool continued;  /* the line began before this window */
    bool unfinished; /* it goes on after it */

    enum escape_part escape; /* what the last byte was */
    bool after_return;
};

void log_lines_add(struct log_lines *lines, const char *bytes, size_t length);
/* Takes a last line that has no end. */
void log_lines_end(struct log_lines *lines);
/* Both, for all that is left to read. Returns -1 with errno set. */
int log_lines_read(struct log_lines *lines, struct masked_file *file);
