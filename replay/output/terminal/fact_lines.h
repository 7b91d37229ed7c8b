/* A row of facts as labelled lines. */
#ifndef EARVIZ_FACT_LINES_H
#define EARVIZ_FACT_LINES_H

#include "replay/model/facts.h"
#include "replay/output/terminal/text_lines.h"

/* All but the times and what fact_lines_put_carbon shows. */
void fact_lines_put(const struct text_lines *lines, const struct facts *facts);

/* The same after a line of duration and start. */
void fact_lines_put_dated(const struct text_lines *lines, const struct facts *facts);

/* Carbon and cost with their factors, as far as those were given, and the sentence for a paper. */
void fact_lines_put_carbon(const struct text_lines *lines, const struct facts *facts);

/* A line that says what a selection takes, if the row is of one. */
void fact_lines_put_selection(const struct text_lines *lines, const struct facts *facts);

#endif
