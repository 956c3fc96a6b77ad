/* Writing a job's output, and our own words, to the standard streams. Every call may block. */
#pragma once

#include "base/buf.h"
#include "base/escape.h"

/* Fill with streams_open(). */
struct streams {
    bool workflow; /* each log is a folding group, in which no workflow command acts */
    bool terminal; /* standard output is one: only colours may act on it */
    bool updating; /* standard error is one, and may have a status line */
    bool broken;   /* standard output takes no more */
    bool mid_line; /* standard output has not ended its line */
    bool status_shown;
    bool logs_over;               /* no more of a job's output follows */
    char *token;                  /* that ends the open group */
    struct buf escape;            /* the start of a sequence that the next bytes will complete */
    enum escape_part escape_part; /* what the last byte of that was */
};

void streams_open(struct streams *streams);
/* Ends the line and the group, if any. */
void streams_clear(struct streams *streams);

void streams_begin_log(struct streams *streams, const char *title);
/* Untrusted bytes. With a `prefix`, each line starts with it, and the last is ended. */
void streams_output(struct streams *streams, const char *prefix, const char *bytes, size_t length);
void streams_end_log(struct streams *streams);
/* Our own text, as it is, on standard error. In a workflow, once the logs are over, on standard
 * output: the runner reads standard error first, and would fold the text into a long log. */
void streams_text(struct streams *streams, const char *text);
/* Shows the line until anything else is written; NULL removes it. Only on a terminal. */
void streams_status(struct streams *streams, const char *line);
