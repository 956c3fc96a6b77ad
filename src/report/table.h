/* Tables of words, which the terminal, Markdown and the pages each draw in their own way. */
#pragma once

#include "base/shape.h"

enum tone {
    TONE_PLAIN,
    TONE_QUIET,
    TONE_GOOD,
    TONE_BAD,   /* the code is at fault */
    TONE_FAULT, /* the cluster is */
    TONE_COUNT
};

/* One line of valid UTF-8, without control characters. */
struct cell {
    char *text;
    enum tone tone;
};

struct row {
    VEC(struct cell) cells;
};

struct column {
    char *name; /* all are NULL in a table without a head */
    bool right;
};

struct table {
    char *title;
    VEC(struct column) columns;
    VEC(struct row) rows;
    char *footer; /* or NULL */
};

/* All zeros is an empty one. */
struct tables {
    VEC(struct table) tables;
};

extern const struct shape tables_shape;

/* `columns` are names with '|' between; one that starts with '>' is set to the right. The table is
 * good until the next one is begun. */
struct table *tables_add(struct tables *tables, const char *title, const char *columns);
/* Fills the next cell, starting a new row when the last is full. */
void table_cell(struct table *table, enum tone tone, const char *format, ...) PRINTF_LIKE(3);
/* The same for plain text, which may be NULL. */
void table_text(struct table *table, const char *text);
/* Leaves the rest of the row blank. */
void table_end_row(struct table *table);
/* Says in the footer how many of `total` have no row, if any. */
void table_left_out(struct table *table, size_t shown, size_t total);
/* Drops the tables without a row and the columns without a word. */
void tables_tidy(struct tables *tables);
void tables_clear(struct tables *tables);
