#include "replay/base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

char *text_copy(const char *text)
{
    return memory_checked(strdup(text));
}

char *text_format(const char *format, ...)
{
    struct buffer buffer = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&buffer, format, arguments);
    va_end(arguments);
    return buffer_take(&buffer);
}

/* The length of the well-formed, printable UTF-8 character at `at`, or 0. */
static size_t printable_length(const unsigned char *at)
{
    if (*at < 0x80)
        return *at >= ' ' && *at != 0x7f;
    static const uint32_t least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    size_t length = *at >= 0xf8 ? 0 : *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : *at >= 0xc0 ? 2 : 0;
    uint32_t code = *at & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    bool noncharacter = (code >= 0xfdd0 && code <= 0xfdef) || (code & 0xfffe) == 0xfffe;
    return length > 0 && code >= least[length] && code <= 0x10ffff && !surrogate && !noncharacter ? length
                                                                                                  : 0;
}

char *text_printable(const char *text, bool keep_lines)
{
    char *copy = text_copy(text);
    for (char *at = copy; *at;) {
        size_t length = keep_lines && *at == '\n' ? 1 : printable_length((const unsigned char *)at);
        if (length == 0)
            *at = '?';
        at += MAX_OF(length, 1);
    }
    return copy;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    return length >= strlen(suffix) && strcasecmp(text + length - strlen(suffix), suffix) == 0;
}

bool text_to_natural(const char *text, uint64_t *value)
{
    *value = 0;
    for (const char *at = text; *at; at++)
        if (*at < '0' || *at > '9' || __builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, *at - '0', value))
            return false;
    return *text != '\0';
}

static size_t count_digits(const char *text)
{
    size_t count = 0;
    while (text[count] >= '0' && text[count] <= '9')
        count++;
    return count;
}

int text_compare_natural(const char *a, const char *b)
{
    const char *x = a;
    const char *y = b;
    while (*x && *y) {
        if (count_digits(x) == 0 || count_digits(y) == 0) {
            if (*x != *y)
                break;
            x++;
            y++;
            continue;
        }
        while (*x == '0')
            x++;
        while (*y == '0')
            y++;
        size_t digits = count_digits(x);
        int order = digits != count_digits(y) ? COMPARE(digits, count_digits(y)) : strncmp(x, y, digits);
        if (order != 0)
            return order;
        x += digits;
        y += digits;
    }
    return *x != *y ? COMPARE((unsigned char)*x, (unsigned char)*y) : strcmp(a, b);
}

int text_compare_items(const void *a, const void *b)
{
    return text_compare_natural(*(const char *const *)a, *(const char *const *)b);
}

size_t text_sort_distinct(const char **names, size_t count)
{
    memory_sort(names, count, sizeof *names, text_compare_items);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || strcmp(names[i], names[kept - 1]) != 0)
            names[kept++] = names[i];
    return kept;
}

/* Levenshtein's distance, ignoring letter case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t length = strlen(b);
    size_t *row = memory_zeroed(length + 1, sizeof *row);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t changed = diagonal + (tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]));
            size_t shifted = MIN_OF(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = MIN_OF(changed, shifted);
        }
    }
    size_t distance = row[length];
    free(row);
    return distance;
}

const char *text_nearest(const char *word, const char *const *candidates, size_t count)
{
    const char *nearest = NULL;
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        size_t distance = edit_distance(word, candidates[i]);
        bool near = distance <= strlen(word) / 2 || (strlen(word) > 2 && strcasestr(candidates[i], word));
        /* On a tie, prefer a candidate of the word's length: two letters were probably swapped. */
        size_t score = 2 * distance + (strlen(candidates[i]) != strlen(word));
        if (near && score < best) {
            best = score;
            nearest = candidates[i];
        }
    }
    return nearest;
}

const char *text_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
    buffer->data = memory_reserve(buffer->data, &buffer->capacity, buffer->size + size + 1, 1);
    if (size > 0)
        memcpy(buffer->data + buffer->size, bytes, size);
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
}

void buffer_put(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_vformat(struct buffer *buffer, const char *format, va_list arguments)
{
    char *text;
    int length = vasprintf(&text, format, arguments);
    if (length < 0)
        memory_exhausted();
    buffer_append(buffer, text, (size_t)length);
    free(text);
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(buffer, format, arguments);
    va_end(arguments);
}

void buffer_put_decimal(struct buffer *buffer, bool negative, uint64_t digits, int decimals)
{
    char text[32];
    char *start = text + sizeof text;
    for (int place = 0; digits > 0 || place <= decimals; place++, digits /= 10) {
        if (place == decimals && place > 0)
            *--start = '.';
        *--start = (char)('0' + digits % 10);
    }
    if (negative)
        *--start = '-';
    buffer_append(buffer, start, (size_t)(text + sizeof text - start));
}

void buffer_put_integer(struct buffer *buffer, int64_t integer)
{
    buffer_put_decimal(buffer, integer < 0, integer < 0 ? -(uint64_t)integer : (uint64_t)integer, 0);
}

char *buffer_take(struct buffer *buffer)
{
    char *text = buffer->data ? buffer->data : text_copy("");
    *buffer = (struct buffer){0};
    return text;
}

void texts_add(struct texts *texts, const char *text)
{
    char *copy = text_copy(text);
    *ARRAY_PUSH(texts) = copy;
}

bool texts_add_once(struct texts *texts, const char *text)
{
    for (size_t i = 0; i < texts->count; i++)
        if (strcmp(texts->items[i], text) == 0)
            return false;
    texts_add(texts, text);
    return true;
}

void texts_destroy(struct texts *texts)
{
    for (size_t i = 0; i < texts->count; i++)
        free(texts->items[i]);
    free(texts->items);
    *texts = (struct texts){0};
}

bool texts_allow(const struct texts *list, const char *text, bool patterns)
{
    for (size_t i = 0; list && i < list->count; i++)
        if (strcmp(list->items[i], text) == 0 || (patterns && fnmatch(list->items[i], text, 0) == 0))
            return true;
    return !list || list->count == 0;
}
