/* Pieces of a job's output, made fit to show. */
#pragma once

#include "store/run.h"

/* Valid UTF-8 with lines and tabs, but no other control character and no colour. Of a line that
 * was redrawn after carriage returns, the last form stays. */
char *excerpt_clean(const char *bytes, size_t length);

/* The end of the log that best tells why a job ended. */
struct excerpt {
    char *step; /* NULL if it is what Slurm and the script wrote outside the steps */
    char *text; /* clean, without a final newline */
};

extern const struct shape excerpt_shape;

/* Reads at most `bytes`, whatever the log's size. False where there is nothing to show. */
bool excerpt_read(struct excerpt *excerpt, const struct run *run, const struct result *result,
                  const struct job_result *job, size_t lines, size_t bytes);
void excerpt_clear(struct excerpt *excerpt);
