/* A comparison for people: a row for each setting, and the advice. */
#ifndef EARVIZ_SETTINGS_TABLE_H
#define EARVIZ_SETTINGS_TABLE_H

#include "replay/analysis/compare/advice.h"
#include "replay/output/compare/cell_table.h"

struct table_style {
    bool ascii_only;
    bool for_paper; /* without what only the user needs: the job ids, and the percentages */
};

struct cell_table settings_table_make(const struct run_comparison *comparison, struct table_style style);

void settings_table_write_text(const struct run_comparison *comparison, const struct advice *advice,
                               FILE *stream);
void settings_table_write_markdown(const struct run_comparison *comparison, const struct advice *advice,
                                   FILE *stream);

/* The advice is in comments. */
void settings_table_write_latex(const struct run_comparison *comparison, const struct advice *advice,
                                FILE *stream);

#endif
