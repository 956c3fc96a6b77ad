/* The tables that tell of a run. Each has at most about `rows` rows, and keeps what went wrong when
 * it must choose. Call tables_tidy() after the last. */
#pragma once

#include "report/table.h"
#include "report/view.h"

void run_tables_metrics(struct tables *tables, const struct view *view, size_t rows);
/* Notes, and the attempts that were repeated; what many jobs say is said once. */
void run_tables_notes(struct tables *tables, const struct view *view, size_t rows);
/* Jobs, steps, failed tests, variants and the above, or the sides of a comparison; tidied. */
void run_tables_all(struct tables *tables, const struct view *view, size_t rows);
