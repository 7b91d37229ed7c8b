#include "replay/source/csv/csv_fields.h"

#include "replay/base/unicode.h"
#include "replay/model/ear_columns.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* A bit for each of 64 bytes that equals `wanted`. */
static uint64_t find_bytes(const char *bytes, char wanted)
{
    uint64_t found = 0;
#ifdef __SSE2__
    for (unsigned i = 0; i < 64; i += 16) {
        __m128i equal = _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)(bytes + i)), _mm_set1_epi8(wanted));
        found |= (uint64_t)_mm_movemask_epi8(equal) << i;
    }
#else
    for (unsigned i = 0; i < 64; i++)
        found |= (uint64_t)(bytes[i] == wanted) << i;
#endif
    return found;
}

static void split_plain(struct csv_fields *fields, const char *line, size_t length)
{
    struct csv_field *field = fields->items;
    size_t start = 0;
    for (size_t at = 0; at < length && field < fields->items + CSV_MAX_COLUMNS; at += 64) {
        uint64_t separators = find_bytes(line + at, fields->separator);
        if (length - at < 64)
            separators &= (UINT64_C(1) << (length - at)) - 1;
        for (; separators; separators &= separators - 1) {
            size_t end = at + (unsigned)__builtin_ctzll(separators);
            *field++ = (struct csv_field){line + start, (uint32_t)(end - start), false};
            start = end + 1;
        }
    }
    *field++ = (struct csv_field){line + start, (uint32_t)(length - start), false};
    fields->count = (size_t)(field - fields->items);
}

static const char *skip_spaces(const char *at, const char *end)
{
    while (at < end && *at == ' ')
        at++;
    return at;
}

/* Takes a quoted field and returns its end, or NULL if none starts here. */
static const char *take_quoted(struct csv_fields *fields, const char *at, const char *end)
{
    at = skip_spaces(at, end);
    /* ="007" is how people keep a spreadsheet from changing a value. */
    at += end - at > 1 && at[0] == '=' && at[1] == '"';
    if (at == end || *at != '"')
        return NULL;
    const char *text = at + 1;
    const char *quote = text;
    while ((quote = memchr(quote, '"', (size_t)(end - quote))) && quote + 1 < end && quote[1] == '"')
        quote += 2;
    fields->open_quote |= !quote;
    at = quote ? skip_spaces(quote + 1, end) : NULL;
    if (!at || (at < end && *at != fields->separator))
        return NULL;
    fields->items[fields->count++] = (struct csv_field){text, (uint32_t)(quote - text), true};
    return at;
}

void csv_fields_split(struct csv_fields *fields, const struct line_input *input)
{
    const char *end = input->text + input->length;
    fields->count = 0;
    fields->open_quote = false;
    if (!memchr(input->text, '"', input->length)) {
        split_plain(fields, input->text, input->length);
        return;
    }
    for (const char *at = input->text, *stop; at <= end && fields->count <= CSV_MAX_COLUMNS; at = stop + 1) {
        if ((stop = take_quoted(fields, at, end)))
            continue;
        stop = memchr(at, fields->separator, (size_t)(end - at));
        stop = stop ? stop : end;
        fields->items[fields->count++] = (struct csv_field){at, (uint32_t)(stop - at), false};
    }
}

size_t csv_fields_used(const struct csv_fields *fields)
{
    size_t count = fields->count;
    while (count > 0 && csv_field_trim(fields->items[count - 1]).length == 0)
        count--;
    return count;
}

/* The length of a space, tab or no-break space at `text`, or 0. */
static uint32_t blank_at(const char *text, uint32_t length)
{
    if (length >= 2 && text[0] == '\xc2' && text[1] == '\xa0')
        return 2;
    return length > 0 && (*text == ' ' || *text == '\t');
}

struct csv_field csv_field_trim(struct csv_field field)
{
    for (uint32_t blank; (blank = blank_at(field.text, field.length)) > 0; field.length -= blank)
        field.text += blank;
    for (;;) {
        const char *end = field.text + field.length;
        if (field.length >= 1 && blank_at(end - 1, 1) == 1)
            field.length -= 1;
        else if (field.length >= 2 && blank_at(end - 2, 2) == 2)
            field.length -= 2;
        else
            return field;
    }
}

bool csv_field_copy(struct csv_field field, char *text, size_t size)
{
    if (!field.quoted)
        field = csv_field_trim(field);
    const char *at = field.text;
    const char *end = at + field.length;
    const char *first = at;
    while (first < end && *first == '\'')
        first++;
    at += first > at && first < end && *first != '\0' && strchr(CSV_FORMULA_STARTS, *first);
    /* Of each pair of quotes, the first is copied with what stands before it. */
    for (const char *quote; field.quoted && (quote = memchr(at, '"', (size_t)(end - at))); at = quote + 2) {
        if (!unicode_copy(text, size, at, (size_t)(quote + 1 - at)))
            return false;
        size -= strlen(text);
        text += strlen(text);
    }
    return unicode_copy(text, size, at, (size_t)(end - at));
}

bool csv_field_is(struct csv_field field, const char *word)
{
    field = csv_field_trim(field);
    return field.length == strlen(word) && strncasecmp(field.text, word, field.length) == 0;
}

bool csv_field_labels_total(struct csv_field field)
{
    static const char *const labels[] = {"Total", "Totals", "Grand Total", "Subtotal", "Sum"};
    field = csv_field_trim(field);
    field.length -= field.length > 0 && field.text[field.length - 1] == ':';
    /* Every row's node is asked about, and nearly all end in a digit. */
    if (field.length == 0 || !isalpha((unsigned char)field.text[field.length - 1]))
        return false;
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (csv_field_is(field, labels[i]))
            return true;
    return false;
}

bool csv_fields_are_totals(const struct csv_fields *fields)
{
    size_t labels = 0;
    for (size_t i = 0; i < fields->count && i < CSV_MAX_COLUMNS; i++) {
        struct csv_field field = csv_field_trim(fields->items[i]);
        if (csv_field_labels_total(field))
            labels++;
        else if (field.length > 0 && isalpha((unsigned char)*field.text))
            return false;
    }
    return labels == 1;
}
