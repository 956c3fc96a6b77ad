/* The two sides of a comparison, next to each other. */
#pragma once

#include "report/table.h"
#include "report/view.h"

/* Whether the view holds jobs of the side "after" that have been compared. */
bool compare_tables_apply(const struct view *view);
/* Adds verdicts, step codes, test counts and metrics, and then the tests that changed. */
void compare_tables_add(struct tables *tables, const struct view *view, size_t rows);
