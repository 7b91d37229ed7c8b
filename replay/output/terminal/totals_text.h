/* The rows of --by as a table for people. */
#ifndef EARVIZ_TOTALS_TEXT_H
#define EARVIZ_TOTALS_TEXT_H

#include "replay/analysis/totals/grouping.h"
#include "replay/output/terminal/text_lines.h"

enum { TOTALS_TEXT_MOST_COLUMNS = 16 };

/* A table's first has the rows' labels. */
struct totals_column {
    const char *heading;
    enum key key;
    const char *unit; /* where it is not the key's */
    bool of_jobs;     /* only where the rows are jobs */
};

/* Set either `grouping` or the columns, and leave the rest zero. */
struct totals_text {
    const struct grouping *grouping;
    const struct totals_column *columns;
    size_t column_count;
    bool has_total;
    struct buffer cells; /* row after row, each cell ended by a zero byte */
    size_t rows;
};

/* `context` is the table, so that this can receive the rows of struct totals. */
void totals_text_add(void *context, const char *label, struct facts *row);

/* The last row. */
void totals_text_add_total(struct totals_text *table, struct facts *total);

/* Columns that no row has are left out. */
void totals_text_put(const struct totals_text *table, const struct text_lines *lines);
void totals_text_destroy(struct totals_text *table);

#endif
