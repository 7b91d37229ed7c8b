/* Numbers as EAR and spreadsheets write them. Reals are rounded exactly as strtod does. */
#ifndef EARVIZ_CSV_NUMBER_H
#define EARVIZ_CSV_NUMBER_H

#include "common/column.h"
#include "replay/source/csv/csv_fields.h"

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

/*
 * The quick ways, for fields that are followed by 8 readable bytes. They take only digits, up to 16 in a
 * natural number, and one `mark` after the first digit of a real.
 */

/* One to eight digits at once. */
static inline bool csv_eight_digits(const char *text, size_t count, uint64_t *value)
{
    const uint64_t each = UINT64_C(0x0101010101010101);
    uint64_t digits = (wire_load((const uint8_t *)text, 8) ^ '0' * each) << (64 - 8 * count);
    uint64_t pairs = (digits * (10 << 8 | 1) >> 8) & UINT64_C(0x00ff00ff00ff00ff);
    uint64_t fours = (pairs * (100 << 16 | 1) >> 16) & UINT64_C(0x0000ffff0000ffff);
    *value = fours * (UINT64_C(10000) << 32 | 1) >> 32;
    return ((digits | (digits + 6 * each)) & 0xf0 * each) == 0;
}

static inline bool csv_plain_natural(const struct csv_field *field, uint64_t *value)
{
    size_t length = field->length;
    uint64_t high;
    /* Half of EAR's columns are zero throughout. */
    if (length == 1)
        return (*value = (uint64_t)(field->text[0] - '0')) <= 9;
    if (length - 1 < 8)
        return csv_eight_digits(field->text, length, value);
    if (length - 1 >= 16 || !csv_eight_digits(field->text, length - 8, &high) ||
        !csv_eight_digits(field->text + length - 8, 8, value))
        return false;
    *value += high * 100000000;
    return true;
}

/* The slow half of csv_plain_real. */
bool csv_other_real(const struct csv_field *field, char mark, double *value);

static inline bool csv_plain_real(const struct csv_field *field, char mark, double *value)
{
    size_t point = (size_t)field->length - 7;
    uint64_t whole;
    uint64_t millionths;
    if (field->length == 8 && mark == '.' && memcmp(field->text, "0.000000", 8) == 0) {
        *value = 0;
        return true;
    }
    if (point - 1 >= 8 || field->text[point] != mark || !csv_eight_digits(field->text, point, &whole) ||
        !csv_eight_digits(field->text + point + 1, 6, &millionths))
        return csv_other_real(field, mark, value);
    /* Both numbers are exact, so the one division rounds correctly. */
    *value = (double)(int64_t)(whole * 1000000 + millionths) / 1e6;
    return true;
}

#endif
