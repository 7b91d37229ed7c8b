/* --by: finds the jobs in any source and writes their totals. */
#ifndef EARVIZ_COMMAND_TOTALS_H
#define EARVIZ_COMMAND_TOTALS_H

#include "replay/cli/session.h"
#include "replay/output/export/summary_rows.h"
#include "replay/output/terminal/text_lines.h"

/* As rows, each with the facts of `shard`, or if `rows` is NULL as a table. */
MUST_CHECK bool totals_write(struct session *session, struct summary_rows *rows, const struct facts *shard,
                             const struct text_lines *lines, struct error *error);

/* The table of --by job for jobs that are loaded. */
void totals_show_jobs(const struct session *session, const struct view *view, const struct text_lines *lines);

/* A job's summary on the screen, with the totals of its programs if it is a workflow. */
void totals_show_summary(const struct session *session, const struct summary *summary,
                         const struct text_lines *lines);

#endif
