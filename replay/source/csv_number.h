/* Numbers as EAR and spreadsheets write them. Reals are rounded exactly as strtod does. */
#ifndef EARVIZ_CSV_NUMBER_H
#define EARVIZ_CSV_NUMBER_H

#include "common/column.h"
#include "replay/source/csv_fields.h"

enum csv_number_status {
    NUMBER_READ,
    NUMBER_ABSENT,    /* blank, or a word such as NA */
    NUMBER_AMBIGUOUS, /* 1,234 while the decimal mark is unknown */
    NUMBER_INVALID,
};

struct csv_number {
    double real;
    uint64_t magnitude; /* if `whole` */
    bool negative;
    bool whole;      /* it has no fraction and fits 64 bits */
    bool shortened;  /* a spreadsheet left digits out for an exponent, as in 1.77E+09 */
    bool scaled;     /* its exponent adds zeros, whoever wrote it */
    char shown_mark; /* the decimal mark that its spelling proves, or 0 */
};

/* `mark` is the file's decimal mark, '.' or ',', or 0 if unknown. It decides only what could be either. */
enum csv_number_status csv_number_read(struct csv_field field, char mark, struct csv_number *number);

/* The quick ways, for fields that are not empty. False for anything but digits, and one `mark` in a real. */
static inline bool csv_plain_natural(const struct csv_field *field, uint64_t *value)
{
    uint64_t sum = 0;
    for (const char *at = field->text, *end = at + field->length; at < end; at++) {
        unsigned digit = (unsigned char)*at - (unsigned)'0';
        if (digit > 9)
            return false;
        sum = sum * 10 + digit;
    }
    *value = sum;
    return field->length <= 18;
}

/* The slow half of csv_plain_real, for more digits than a double holds. */
bool csv_long_real(const struct csv_field *field, char mark, double *value);

static inline bool csv_plain_real(const struct csv_field *field, char mark, double *value)
{
    const char *at = field->text;
    const char *end = at + field->length;
    uint64_t sum = 0;
    unsigned digit;
    for (; at < end && (digit = (unsigned char)*at - (unsigned)'0') <= 9; at++)
        sum = sum * 10 + digit;
    if (at < end && (at == field->text || *at++ != mark))
        return false;
    size_t decimals = (size_t)(end - at);
    for (; at < end; at++) {
        if ((digit = (unsigned char)*at - (unsigned)'0') > 9)
            return false;
        sum = sum * 10 + digit;
    }
    if (field->length > 19 || sum >> 53)
        return csv_long_real(field, mark, value);
    /* Both numbers are exact, so the one division rounds correctly. */
    *value = (double)(int64_t)sum / column_powers_of_ten[decimals];
    return true;
}

#endif
