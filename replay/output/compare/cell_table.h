/* A table of texts for people, written for a terminal, as Markdown or as LaTeX. Cells need no escaping. */
#ifndef EARVIZ_CELL_TABLE_H
#define EARVIZ_CELL_TABLE_H

#include "replay/output/terminal/text_lines.h"

struct cell_column {
    struct texts cells; /* the heading, and then one for each row */
    bool is_number;
};

/* All zero bytes are one without columns. */
struct cell_table {
    ARRAY(struct cell_column) columns;
};

/* Add the cells to the result, which lasts until the next column is added. An empty unit is left out. */
struct texts *cell_table_add_column(struct cell_table *table, const char *label, const char *unit,
                                    bool is_number);
void cell_table_destroy(struct cell_table *table);

void cell_table_write_text(const struct cell_table *table, const struct text_lines *lines);
void cell_table_write_markdown(const struct cell_table *table, FILE *stream);

/* A tabular that needs no package. */
void cell_table_write_latex(const struct cell_table *table, FILE *stream);

/* Users' text on one line, with nothing in it taken for markup. */
void markdown_put_text(FILE *stream, const char *text);
void latex_put_text(FILE *stream, const char *text);

#endif
