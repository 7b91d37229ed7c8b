/*
 * A JSON writer that keeps track of commas and nesting. Its text is valid UTF-8 whatever users' text holds,
 * and safe inside an HTML script element: '<', '>', '&' and the line separators are escaped.
 *
 * Each function that takes a `name` writes a member of an object, or with NULL an item of an array. Outside
 * any object or array they write a list without brackets, which json_raw can put into one later.
 */
#ifndef EARVIZ_JSON_H
#define EARVIZ_JSON_H

#include "replay/base/text.h"

#include <stdio.h>

/* Set the first three fields as needed, and leave the rest zero. */
struct json {
    struct buffer *text; /* is appended to */
    FILE *stream;        /* if set, the text moves on to it in pieces, the last at the outermost json_close */
    bool spaced;         /* a blank follows each comma and colon */

    bool needs_comma;
    const char *line_break;
    unsigned depth;  /* at most 64 */
    uint64_t arrays; /* a bit for each level that is open, the innermost lowest: 1 for an array */
};

void json_open_object(struct json *json, const char *name);
void json_open_array(struct json *json, const char *name);
void json_close(struct json *json);

void json_text(struct json *json, const char *name, const char *text); /* NULL is null */
void json_flag(struct json *json, const char *name, bool flag);
void json_integer(struct json *json, const char *name, int64_t integer);

/* Numbers that are not finite are null. The first reads back exactly; the second has at most `digits`. */
void json_number(struct json *json, const char *name, double number);
void json_rounded(struct json *json, const char *name, double number, int digits);

/* An array of numbers, each as json_number writes it. */
void json_numbers(struct json *json, const char *name, const double *numbers, size_t count);

void json_texts(struct json *json, const char *name, const struct texts *texts);

/* Text that is JSON already. */
void json_raw(struct json *json, const char *name, const char *text);

/* Puts this white space, such as "\n  ", before the next value or closing bracket. */
void json_break(struct json *json, const char *line_break);

#endif
