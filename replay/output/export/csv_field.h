/* Fields of the CSV files that earviz writes, whose separator is a semicolon. */
#ifndef EARVIZ_CSV_FIELD_H
#define EARVIZ_CSV_FIELD_H

#include "replay/base/text.h"

/*
 * Appends users' text as UTF-8, in quotes where it needs them. Text that a spreadsheet would run as a formula
 * gets an apostrophe in front, which the CSV source takes off again.
 */
void csv_field_text(struct buffer *line, const char *text);

/* Appends a number that reads back exactly: with six decimals, as EAR writes it, where those are enough. */
void csv_field_real(struct buffer *line, double value);

void csv_field_natural(struct buffer *line, uint64_t value);

#endif
