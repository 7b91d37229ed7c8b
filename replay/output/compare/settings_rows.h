/* A comparison for programs. docs/compare.md has the keys. */
#ifndef EARVIZ_SETTINGS_ROWS_H
#define EARVIZ_SETTINGS_ROWS_H

#include "replay/analysis/compare/advice.h"

#include <stdio.h>

void settings_rows_write_json(const struct run_comparison *comparison, const struct advice *advice,
                              FILE *stream);

/* A row for each setting, with commas. */
void settings_rows_write_csv(const struct run_comparison *comparison, const struct advice *advice,
                             FILE *stream);

#endif
