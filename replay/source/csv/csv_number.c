#include "replay/source/csv/csv_number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* EAR prints the largest double with 316 characters. */
enum { NUMBER_MAX_BYTES = 400, MAX_EXPONENT = 9999 };

static const char *const absent_words[] = {"", "-", "--", "---", "NA", "N/A", "#N/A", "NULL", "None", "\\N"};

/* What can stand between thousands: the two marks, spaces of four kinds and two apostrophes. */
static const char *const joints[] = {".", ",", " ", "\xc2\xa0", "\xa0", "\xe2\x80\xaf", "'", "\xe2\x80\x99"};

/* The digits of a number, and what stood between them. */
struct spelling {
    char digits[NUMBER_MAX_BYTES + 16];
    size_t count;
    struct {
        size_t at; /* the number of digits before it */
        char kind; /* '.', ',' or ' ' */
    } joints[NUMBER_MAX_BYTES];
    size_t joint_count;
    long exponent;
    char exponent_letter;
};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool take(const char **text, const char *start)
{
    bool found = strncmp(*text, start, strlen(start)) == 0;
    *text += found ? strlen(start) : 0;
    return found;
}

static bool spell(const char *text, struct spelling *spelling)
{
    spelling->count = spelling->joint_count = 0;
    spelling->exponent = 0;
    while (*text != '\0' && *text != 'e' && *text != 'E') {
        if (is_digit(*text)) {
            spelling->digits[spelling->count++] = *text++;
            continue;
        }
        size_t i = 0;
        while (i < COUNT_OF(joints) && !take(&text, joints[i]))
            i++;
        if (i == COUNT_OF(joints))
            return false;
        spelling->joints[spelling->joint_count].at = spelling->count;
        spelling->joints[spelling->joint_count++].kind = (char)(i < 2 ? *joints[i] : ' ');
    }
    spelling->exponent_letter = *text;
    if (*text != '\0') {
        char *end;
        spelling->exponent = strtol(text + 1, &end, 10);
        if (*end != '\0' || !is_digit(end[-1]) || spelling->exponent < -MAX_EXPONENT ||
            spelling->exponent > MAX_EXPONENT)
            return false;
    }
    return spelling->count > 0;
}

/* Whether the first `count` joints divide the first `digits` digits into thousands. */
static bool is_grouped(const struct spelling *spelling, size_t count, size_t digits)
{
    for (size_t i = 0; i < count; i++)
        if (spelling->joints[i].kind != spelling->joints[0].kind ||
            spelling->joints[i].at + 3 * (count - i) != digits)
            return false;
    return count == 0 ||
           (spelling->joints[0].at - 1 < 3 && spelling->digits[0] != '0' && !spelling->exponent_letter);
}

/* Finds how many digits stand before the decimal mark. */
static enum csv_number_status find_point(const struct spelling *spelling, char mark, size_t *point,
                                         char *shown_mark)
{
    size_t count = spelling->joint_count;
    *point = spelling->count;
    if (count == 0)
        return NUMBER_READ;
    char last = spelling->joints[count - 1].kind;
    bool as_thousands = is_grouped(spelling, count, spelling->count);
    bool as_decimal = last != ' ' && (count == 1 || spelling->joints[0].kind != last) &&
                      is_grouped(spelling, count - 1, spelling->joints[count - 1].at);
    if (as_thousands && as_decimal) {
        if (!mark && last == ',')
            return NUMBER_AMBIGUOUS;
        as_decimal = !mark || last == mark;
    } else if (last != ' ') {
        *shown_mark = as_decimal == (last == '.') ? '.' : ',';
    }
    if (as_decimal)
        *point = spelling->joints[count - 1].at;
    return as_decimal || as_thousands ? NUMBER_READ : NUMBER_INVALID;
}

/* The value of the digits times ten to the power of `scale`, if that is a natural number of 64 bits. */
static bool to_whole(const struct spelling *spelling, long scale, uint64_t *whole)
{
    long count = (long)spelling->count;
    *whole = 0;
    for (long i = 0; i < MAX_OF(count, count + scale); i++) {
        unsigned digit = i < count ? (unsigned)(spelling->digits[i] - '0') : 0;
        if (i >= count + scale
                ? digit != 0
                : __builtin_mul_overflow(*whole, 10, whole) || __builtin_add_overflow(*whole, digit, whole))
            return false;
    }
    return true;
}

static enum csv_number_status read_word(const char *word, const char *text, struct csv_number *number)
{
    for (size_t i = 0; i < COUNT_OF(absent_words); i++)
        if (strcasecmp(word, absent_words[i]) == 0)
            return NUMBER_ABSENT;
    bool infinite = strcasecmp(text, "inf") == 0 || strcasecmp(text, "infinity") == 0;
    number->real = copysign(infinite ? INFINITY : NAN, number->negative ? -1 : 1);
    return infinite || strcasecmp(text, "nan") == 0 ? NUMBER_READ : NUMBER_INVALID;
}

enum csv_number_status csv_number_read(struct csv_field field, char mark, struct csv_number *number)
{
    char word[NUMBER_MAX_BYTES];
    *number = (struct csv_number){0};
    field = csv_field_trim(field);
    if (field.length >= sizeof word || memchr(field.text, '\0', field.length))
        return NUMBER_INVALID;
    memcpy(word, field.text, field.length);
    word[field.length] = '\0';

    const char *text = word;
    take(&text, "'");
    number->negative = !take(&text, "+") && (take(&text, "-") || take(&text, "\xe2\x88\x92"));
    struct spelling spelling;
    if (!spell(text, &spelling))
        return read_word(word, text, number);
    size_t point;
    enum csv_number_status status = find_point(&spelling, mark, &point, &number->shown_mark);
    if (status != NUMBER_READ)
        return status;
    long scale = spelling.exponent - (long)(spelling.count - point);
    number->whole = to_whole(&spelling, scale, &number->magnitude);
    snprintf(spelling.digits + spelling.count, sizeof spelling.digits - spelling.count, "e%ld", scale);
    number->real = copysign(strtod(spelling.digits, NULL), number->negative ? -1 : 1);
    /* Programs write a small e, and all the digits; spreadsheets write a capital, and what the cell shows. */
    number->scaled = scale > 0 && number->real != 0;
    number->shortened = number->scaled && spelling.exponent_letter == 'E';
    return NUMBER_READ;
}

bool csv_other_real(const struct csv_field *field, char mark, double *value)
{
    const char *end = field->text + field->length;
    const char *point = NULL;
    uint64_t digits = 0;
    if (field->length == 0)
        return false;
    for (const char *at = field->text; at < end; at++) {
        if (is_digit(*at))
            digits = digits * 10 + (unsigned)(*at - '0');
        else if (*at == mark && !point && at > field->text)
            point = at;
        else
            return false;
    }
    if (field->length <= COLUMN_MAX_DECIMALS + 1 && digits >> 53 == 0) {
        *value = (double)digits / column_powers_of_ten[point ? end - point - 1 : 0];
        return true;
    }
    char *stop;
    *value = strtod(field->text, &stop);
    return stop == end;
}
