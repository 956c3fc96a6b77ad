/* Writing a job's output, and our own words, to the standard streams. Every call may block. */
#pragma once

#include "base/buf.h"

/* Fill with relay_open(). */
struct relay {
    bool workflow; /* each log is a folding group, in which no workflow command acts */
    bool terminal; /* standard output is one: only colours may act on it */
    bool updating; /* standard error is one, and may have a status line */
    bool broken;   /* standard output takes no more */
    bool mid_line; /* standard output has not ended its line */
    bool status_shown;
    char *token;       /* that ends the open group */
    struct buf escape; /* the start of a sequence that the next bytes will complete */
};

void relay_open(struct relay *relay);
/* Ends the line and the group, if any. */
void relay_clear(struct relay *relay);

void relay_begin_log(struct relay *relay, const char *title);
/* Untrusted bytes. With a `prefix`, each line starts with it, and the last is ended. */
void relay_output(struct relay *relay, const char *prefix, const char *bytes, size_t length);
void relay_end_log(struct relay *relay);
/* Our own text, as it is. On standard output it ends the log that is open. */
void relay_text(struct relay *relay, int fd, const char *text);
/* Shows the line until anything else is written; NULL removes it. Only on a terminal. */
void relay_status(struct relay *relay, const char *line);
