/* A table of names and values: where a run comes from, where it ran and what it cost. */
#pragma once

#include "report/table.h"
#include "report/view.h"

struct table *run_facts_add(struct tables *tables, const struct view *view);
