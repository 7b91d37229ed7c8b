/* Summary rows, written one after another as a JSON array or as CSV. */
#ifndef EARVIZ_SUMMARY_ROWS_H
#define EARVIZ_SUMMARY_ROWS_H

#include "replay/analysis/summary/summary.h"

#include <stdio.h>

struct summary_rows;

/* CSV rows wait in a temporary file until all columns are known, and making that can fail. */
MUST_CHECK struct summary_rows *summary_rows_open(FILE *stream, bool as_csv, struct error *error);

/* A row with the findings of `step`; with none if that is NULL. */
void summary_rows_add(struct summary_rows *rows, const struct facts *facts, const struct findings *findings,
                      const struct step *step);

/* A row for each step, or for each of its Darshan logs if it has any. */
void summary_rows_add_job(struct summary_rows *rows, const struct summary *summary);

/* Ends the output. The stream stays open. */
MUST_CHECK bool summary_rows_finish(struct summary_rows *rows, struct error *error);
void summary_rows_destroy(struct summary_rows *rows);

#endif
