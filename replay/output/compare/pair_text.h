/* Two runs side by side, for people. */
#ifndef EARVIZ_PAIR_TEXT_H
#define EARVIZ_PAIR_TEXT_H

#include "replay/analysis/summary/summary.h"
#include "replay/output/terminal/text_lines.h"

void pair_text_write(const struct text_lines *lines, const struct summary *first,
                     const struct summary *second);

#endif
