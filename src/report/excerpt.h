/* Pieces of a job's output, made fit to show. */
#pragma once

#include "result/result.h"

struct run;

/* Valid UTF-8 with lines and tabs, but no other control character and no colour. Of a line that
 * was redrawn after carriage returns, the last form stays. */
char *excerpt_clean(const char *bytes, size_t length);

/* The part of a log that best tells why a job ended. */
struct excerpt {
    char *step;  /* NULL if it is what Slurm and the script wrote outside the steps */
    char *text;  /* clean, without a final newline */
    long around; /* the log's line that is the job's cause; UNKNOWN where this is the log's end */
    long lines_before; /* that one, in the text */
};

extern const struct shape excerpt_shape;

enum {
    EXCERPTS_LINES = 60,
    EXCERPTS_BYTES = 8192
};

/* All that a reporter gets of the logs: an excerpt for each job of a result, at the job's position.
 * Its text is NULL unless the job has ended badly, and "" if there is nothing to show. */
struct excerpts {
    struct excerpt *items;
    size_t count;
};

/* Reads those that are still missing: around a job's cause, or else the end. */
void excerpts_read(struct excerpts *excerpts, const struct run *run, const struct result *result);
/* At most `bytes` of an excerpt's text, in whole lines if there are any: its end, or what there is
 * room for from its cause on. */
char *excerpt_within(const struct excerpt *excerpt, size_t bytes);
void excerpts_clear(struct excerpts *excerpts);
