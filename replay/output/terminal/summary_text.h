/* Summaries for people. */
#ifndef EARVIZ_SUMMARY_TEXT_H
#define EARVIZ_SUMMARY_TEXT_H

#include "replay/analysis/summary/summary.h"
#include "replay/output/terminal/text_lines.h"

/* One job: its total, a line a step, the dearest step in full, and the findings. */
void summary_text_job(const struct text_lines *lines, const struct summary *summary);

/* A line for each step, under a heading if `first`. */
void summary_text_list(const struct text_lines *lines, const struct summary *summary, bool first);

/* A row without records: a Darshan log, or a window of the system. */
void summary_text_facts(const struct text_lines *lines, const struct facts *facts);

void summary_text_comparison(const struct text_lines *lines, const struct summary *first,
                             const struct summary *second);

#endif
