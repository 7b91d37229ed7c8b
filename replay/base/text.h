/* Strings: copies, a growing buffer, strict number parsing, and ordering as people expect it. */
#ifndef EARVIZ_TEXT_H
#define EARVIZ_TEXT_H

#include "common/annotate.h"
#include "replay/base/memory.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

/* These return new strings for free(). */
NEVER_NULL char *text_copy(const char *text);
NEVER_NULL PRINTF_LIKE(1, 2) char *text_format(const char *format, ...);

/*
 * Users' text made safe to show: control characters, which could drive a terminal or end a line, and bytes
 * that are not UTF-8 become '?'. Line feeds stay if `keep_lines`. It does not escape HTML, CSV or SQL.
 */
NEVER_NULL char *text_printable(const char *text, bool keep_lines);

bool text_ends_with(const char *text, const char *suffix); /* in any letter case */

/* Parses a whole string of decimal digits. False for anything else, and on overflow. */
MUST_CHECK bool text_to_natural(const char *text, uint64_t *value);

/* Orders runs of digits by their value: n2 before n10. Only equal strings compare equal. */
int text_compare_natural(const char *a, const char *b);
int text_compare_items(const void *a, const void *b); /* the same for qsort and bsearch on strings */

/* Sorts names in that order, drops repeats and returns how many are left. */
size_t text_sort_distinct(const char **names, size_t count);

/* The candidate nearest to a mistyped word, or NULL if none is near. */
const char *text_nearest(const char *word, const char *const *candidates, size_t count);

/* "" for 1 and "s" otherwise. */
const char *text_plural(uint64_t count);

/* A growing string. All zero bytes are an empty one; `data` is NUL-terminated once anything was added. */
struct buffer {
    char *data;
    size_t size, capacity;
};

void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
void buffer_put(struct buffer *buffer, const char *text);
PRINTF_LIKE(2, 3) void buffer_format(struct buffer *buffer, const char *format, ...);
PRINTF_LIKE(2, 0) void buffer_vformat(struct buffer *buffer, const char *format, va_list arguments);

/* `digits` with a point before the last `decimals` of them, at most 22. Much quicker than printf. */
void buffer_put_decimal(struct buffer *buffer, bool negative, uint64_t digits, int decimals);
void buffer_put_integer(struct buffer *buffer, int64_t integer);

/* Hands the string over for free() and leaves the buffer empty. */
NEVER_NULL char *buffer_take(struct buffer *buffer);

/* A list of strings that it owns. All zero bytes are an empty one. */
struct texts {
    char **items;
    size_t count, capacity;
};

void texts_add(struct texts *texts, const char *text);      /* copies it */
bool texts_add_once(struct texts *texts, const char *text); /* false if it was there */
void texts_destroy(struct texts *texts);

/* Whether a filter's list has the text, or with `patterns` a shell pattern for it. NULL or empty allows all.
 */
bool texts_allow(const struct texts *list, const char *text, bool patterns);

#endif
