/* The rows of --by region as tables for people. */
#ifndef EARVIZ_REGION_TEXT_H
#define EARVIZ_REGION_TEXT_H

#include "replay/analysis/regions/region_rows.h"
#include "replay/output/terminal/text_lines.h"

/* Energy, then the metrics, then how energy was divided. */
void region_text_put(const struct text_lines *lines, struct region_rows *rows);

#endif
