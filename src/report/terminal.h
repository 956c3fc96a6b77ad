/* Reports as plain text, for a terminal, a workflow's log or a mail. What comes from a job can act
 * neither on the terminal nor as a workflow command. All functions append. */
#pragma once

#include "base/buf.h"
#include "report/table.h"
#include "result/result.h"

/* The verdict and all that bears on it, in a screen or two; also of an unfinished run. */
void terminal_summary(struct buf *out, const struct result *result, bool colour);
/* For a red run, the commands that help to mend it. `destination` is that of --ssh, or NULL. */
void terminal_next_steps(struct buf *out, const struct result *result, const char *destination,
                         bool colour);
/* A row for each run, in the order given. */
void terminal_runs(struct buf *out, const struct result *results, size_t count, bool colour);
/* Each table after an empty line. */
void terminal_tables(struct buf *out, const struct tables *tables, bool colour);
