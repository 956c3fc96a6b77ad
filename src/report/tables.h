/* The tables that tell of a run. Each has at most about `rows` rows, and keeps what went wrong when
 * it must choose. Call sheet_tidy() after the last. */
#pragma once

#include "report/sheet.h"
#include "report/view.h"

/* A row for each group, and for some of its bad shards. Nothing for a single job. */
void tables_jobs(struct sheet *sheet, const struct view *view, size_t rows);
void tables_steps(struct sheet *sheet, const struct view *view, size_t rows);
void tables_failed_tests(struct sheet *sheet, const struct view *view, size_t rows);
void tables_metrics(struct sheet *sheet, const struct view *view, size_t rows);
/* Notes, and the attempts that were repeated; what many jobs say is said once. */
void tables_notes(struct sheet *sheet, const struct view *view, size_t rows);
/* All of the above and the variants, tidied. */
void tables_all(struct sheet *sheet, const struct view *view, size_t rows);
/* Names and values: where the run comes from, where it ran and what it cost. */
struct table *tables_facts(struct sheet *sheet, const struct view *view);
