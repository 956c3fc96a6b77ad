#include "report/table.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

enum {
    CELL_MAX = 4096 /* a whole path */
};

static const char *const tone_names[TONE_COUNT] = {"plain", "quiet", "good", "bad", "fault"};

#define SHAPE_OF struct cell
static const struct field cell_fields[] = {
    FIELD(TEXT, text),
    FIELD(ENUM, tone, NAMES(tone_names)),
};
static const struct shape cell_shape = SHAPE(cell_fields);
#undef SHAPE_OF

#define SHAPE_OF struct row
static const struct field row_fields[] = {FIELD(VEC, cells, .shape = &cell_shape)};
static const struct shape row_shape = SHAPE(row_fields);
#undef SHAPE_OF

#define SHAPE_OF struct column
static const struct field column_fields[] = {FIELD(TEXT, name), FIELD(BOOL, right)};
static const struct shape column_shape = SHAPE(column_fields);
#undef SHAPE_OF

#define SHAPE_OF struct table
static const struct field table_fields[] = {
    FIELD(TEXT, title),
    FIELD(VEC, columns, .shape = &column_shape),
    FIELD(VEC, rows, .shape = &row_shape),
    FIELD(TEXT, footer),
};
static const struct shape table_shape = SHAPE(table_fields);
#undef SHAPE_OF

#define SHAPE_OF struct tables
static const struct field tables_fields[] = {FIELD(VEC, tables, .shape = &table_shape)};
const struct shape tables_shape = SHAPE(tables_fields);
#undef SHAPE_OF

struct table *tables_add(struct tables *tables, const char *title, const char *columns)
{
    struct table *table = VEC_PUSH(&tables->tables);

    table->title = title ? text_line(title, CELL_MAX) : NULL;
    do {
        struct column *column = VEC_PUSH(&table->columns);

        column->right = *columns == '>';
        columns += column->right;
        size_t length = strcspn(columns, "|");
        column->name = length ? xstrndup(columns, length) : NULL;
        columns += length;
    } while (*columns++);
    return table;
}

void table_cell(struct table *table, enum tone tone, const char *format, ...)
{
    struct row *row = table->rows.count ? &table->rows.items[table->rows.count - 1] : NULL;
    char text[CELL_MAX + 8];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    if (!row || row->cells.count == table->columns.count)
        row = VEC_PUSH(&table->rows);
    *VEC_PUSH(&row->cells) = (struct cell){text_line(text, CELL_MAX), tone};
}

void table_text(struct table *table, const char *text)
{
    table_cell(table, TONE_PLAIN, "%s", text_or(text, ""));
}

void table_end_row(struct table *table)
{
    while (table->rows.items[table->rows.count - 1].cells.count < table->columns.count)
        table_text(table, NULL);
}

void table_left_out(struct table *table, size_t shown, size_t total)
{
    if (shown < total)
        replace(&table->footer, xasprintf("and %zu more", total - shown));
}

/* Closes the gap that the item at `at` leaves. */
#define VEC_DROP(vec, at)                                                                          \
    memmove((vec)->items + (at), (vec)->items + (at) + 1,                                          \
            (--(vec)->count - (at)) * sizeof(*(vec)->items))

static void drop_if_blank(struct table *table, size_t column)
{
    VEC_EACH (row, &table->rows)
        if (*row->cells.items[column].text)
            return;
    VEC_EACH (row, &table->rows) {
        free(row->cells.items[column].text);
        VEC_DROP(&row->cells, column);
    }
    free(table->columns.items[column].name);
    VEC_DROP(&table->columns, column);
}

void tables_tidy(struct tables *tables)
{
    for (size_t i = tables->tables.count; i-- > 0;) {
        struct table *table = &tables->tables.items[i];

        for (size_t column = table->columns.count; column-- > 0;)
            drop_if_blank(table, column);
        if (!table->columns.count) {
            shape_clear(&table_shape, table);
            VEC_DROP(&tables->tables, i);
        }
    }
}

void tables_clear(struct tables *tables)
{
    shape_clear(&tables_shape, tables);
}
