#include "replay/output/export/csv_field.h"

#include "replay/base/quantity.h"
#include "replay/base/unicode.h"
#include "replay/model/ear_columns.h"

#include <math.h>
#include <string.h>

static void put_text(struct buffer *line, const char *text)
{
    if (text[strspn(text, " ")] == '\0') {
        buffer_put(line, "");
        return;
    }
    /* Commas and tabs too, for a spreadsheet that was told to split at them. */
    bool quoted = strpbrk(text, ";,\t\"\r\n") || *text == ' ' || text[strlen(text) - 1] == ' ';
    char first = text[strspn(text, "'")];
    buffer_put(line, quoted ? "\"" : "");
    buffer_put(line, first != '\0' && strchr(CSV_FORMULA_STARTS, first) ? "'" : "");
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        buffer_append(line, text, (size_t)(quote - text));
        buffer_put(line, "\"\"");
    }
    buffer_put(line, text);
    buffer_put(line, quoted ? "\"" : "");
}

void csv_field_text(struct buffer *line, const char *text)
{
    size_t length = strlen(text);
    size_t size = 3 * length + 1;
    char *valid = memory_resize(NULL, size, 1);
    unicode_copy(valid, size, text, length);
    put_text(line, valid);
    free(valid);
}

void csv_field_real(struct buffer *line, double value)
{
    /* Below 2^53 the division is rounded as reading the decimal would be. */
    double millionths = rint(fabs(value) * 1e6);
    if (millionths < 0x1p53 && millionths / 1e6 == fabs(value))
        buffer_put_decimal(line, signbit(value), (uint64_t)millionths, 6);
    else
        buffer_put(line, quantity_exact(value).text);
}

void csv_field_natural(struct buffer *line, uint64_t value)
{
    buffer_put_decimal(line, false, value, 0);
}
