/* One job's summary for people. */
#ifndef EARVIZ_SUMMARY_TEXT_H
#define EARVIZ_SUMMARY_TEXT_H

#include "replay/analysis/summary/summary.h"
#include "replay/output/terminal/totals_text.h"

enum { MOST_FINDINGS_SHOWN = 12 };

/* Its total, a line a step, the costliest step in full, a workflow's `programs` unless NULL, and the
 * findings. */
void summary_text_job(const struct text_lines *lines, const struct summary *summary,
                      const struct totals_text *programs);

/* The Darshan logs of all steps but `shown`. */
void summary_text_logs(const struct text_lines *lines, const struct summary *summary,
                       const struct step_summary *shown);

/* A row without records: a Darshan log, or a window of the system. */
void summary_text_facts(const struct text_lines *lines, const struct facts *facts);

#endif
