/* The fields of a line. They point into it. */
#ifndef EARVIZ_CSV_FIELDS_H
#define EARVIZ_CSV_FIELDS_H

#include "replay/source/line_input.h"

enum { CSV_MAX_COLUMNS = 4096 };

struct csv_field {
    const char *text; /* without the quotes around it */
    uint32_t length;
    bool quoted;
};

struct csv_fields {
    size_t count;    /* above CSV_MAX_COLUMNS if the line is too wide; the rest of it is then left out */
    bool open_quote; /* a quote was never closed, and was taken as a character */
    char separator;
    struct csv_field items[CSV_MAX_COLUMNS + LINE_SLACK_BYTES + 1];
};

/* Splits at fields->separator. EAR never quotes, so a quote counts only if it encloses a whole field. */
void csv_fields_split(struct csv_fields *fields, const struct line_input *input);

/* The number of fields up to the last one that is not blank. */
size_t csv_fields_used(const struct csv_fields *fields);

/* Without the blanks around it. */
struct csv_field csv_field_trim(struct csv_field field);

/* Whether it is this word, in any letter case and with any blanks around it. */
bool csv_field_is(struct csv_field field, const char *word);

/* Whether it is a word with which spreadsheets label their row of totals. */
bool csv_field_labels_total(struct csv_field field);

/* Whether such a label is the only text among the fields, all others being numbers or blank. */
bool csv_fields_are_totals(const struct csv_fields *fields);

/* Copies a field as UTF-8 text, undoing what output/csv_field.h does. False if it had to be cut. */
bool csv_field_copy(struct csv_field field, char *text, size_t size);

#endif
