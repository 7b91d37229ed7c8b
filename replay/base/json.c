#include "replay/base/json.h"

#include "replay/base/quantity.h"

#include <math.h>
#include <string.h>

enum { FLUSH_BYTES = 1 << 16 };

/* Without branches, which the megabytes of base64 in a page would keep mispredicting. */
static bool is_plain(unsigned char byte)
{
    const uint64_t escaped =
        UINT32_MAX | UINT64_C(1) << '"' | UINT64_C(1) << '&' | UINT64_C(1) << '<' | UINT64_C(1) << '>';
    return ((byte >= 64) | !(escaped >> byte % 64 & 1)) & (byte < 0x7f) & (byte != '\\');
}

/* Appends a run of bytes beyond ASCII, and returns its length. */
static size_t put_wide(struct buffer *json, const char *text)
{
    size_t length = 0;
    while ((unsigned char)text[length] >= 0x80)
        length++;
    char *run = memory_checked(strndup(text, length));
    char *valid = text_printable(run, false);
    for (const char *at = valid; *at; at++) {
        if (strncmp(at, "\u2028", 3) == 0 || strncmp(at, "\u2029", 3) == 0) {
            at += 2;
            buffer_put(json, *at == "\u2028"[2] ? "\\u2028" : "\\u2029");
        } else {
            buffer_append(json, at, 1);
        }
    }
    free(valid);
    free(run);
    return length;
}

static void put_text(struct buffer *json, const char *text)
{
    buffer_append(json, "\"", 1);
    while (*text) {
        size_t length = 0;
        while (is_plain((unsigned char)text[length]))
            length++;
        buffer_append(json, text, length);
        text += length;
        if ((unsigned char)*text >= 0x80)
            text += put_wide(json, text);
        else if (*text)
            buffer_format(json, "\\u%04x", (unsigned)*text++);
    }
    buffer_append(json, "\"", 1);
}

static void put_without_zeros(struct buffer *json, bool negative, uint64_t digits, int decimals)
{
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    buffer_put_decimal(json, negative, digits, decimals);
}

static void put_number(struct buffer *json, double number)
{
    double size = fabs(number);
    double scale = 1;
    int decimals = 0;
    /* printf takes ten times as long, and a fleet's summary has tens of millions of numbers. */
    for (; size != floor(size) && size * scale < 1e14 && decimals < 22; decimals++)
        scale *= 10;
    double digits = round(size * scale);
    if (digits < 0x1p63 && digits / scale == size)
        put_without_zeros(json, number < 0, (uint64_t)digits, decimals);
    else
        buffer_put(json, isfinite(number) ? quantity_exact(number).text : "null");
}

void json_break(struct json *json, const char *line_break)
{
    json->line_break = line_break;
}

/* Writes what stands before a value, and returns the buffer for it. */
static struct buffer *begin_value(struct json *json, const char *name)
{
    if (json->needs_comma)
        buffer_append(json->text, ", ", json->spaced && !json->line_break ? 2 : 1);
    if (json->line_break)
        buffer_put(json->text, json->line_break);
    if (name) {
        put_text(json->text, name);
        buffer_append(json->text, ": ", json->spaced ? 2 : 1);
    }
    json->needs_comma = true;
    json->line_break = NULL;
    return json->text;
}

static void open_level(struct json *json, const char *name, bool is_array)
{
    buffer_append(begin_value(json, name), is_array ? "[" : "{", 1);
    json->arrays = json->arrays << 1 | is_array;
    json->depth++;
    json->needs_comma = false;
}

void json_open_object(struct json *json, const char *name)
{
    open_level(json, name, false);
}

void json_open_array(struct json *json, const char *name)
{
    open_level(json, name, true);
}

void json_close(struct json *json)
{
    json->needs_comma = false;
    buffer_append(begin_value(json, NULL), json->arrays & 1 ? "]" : "}", 1);
    json->arrays >>= 1;
    json->depth--;
    if (json->stream && (json->depth == 0 || json->text->size > FLUSH_BYTES)) {
        fwrite(json->text->data, 1, json->text->size, json->stream);
        json->text->size = 0;
    }
}

void json_raw(struct json *json, const char *name, const char *text)
{
    buffer_put(begin_value(json, name), text);
}

void json_text(struct json *json, const char *name, const char *text)
{
    if (text)
        put_text(begin_value(json, name), text);
    else
        json_raw(json, name, "null");
}

void json_flag(struct json *json, const char *name, bool flag)
{
    json_raw(json, name, flag ? "true" : "false");
}

void json_integer(struct json *json, const char *name, int64_t integer)
{
    buffer_put_integer(begin_value(json, name), integer);
}

void json_number(struct json *json, const char *name, double number)
{
    put_number(begin_value(json, name), number);
}

void json_rounded(struct json *json, const char *name, double number, int digits)
{
    buffer_format(begin_value(json, name), isfinite(number) ? "%.*g" : "null", digits, number);
}

void json_texts(struct json *json, const char *name, const struct texts *texts)
{
    json_open_array(json, name);
    for (size_t i = 0; i < texts->count; i++)
        json_text(json, NULL, texts->items[i]);
    json_close(json);
}

void json_numbers(struct json *json, const char *name, const double *numbers, size_t count)
{
    json_open_array(json, name);
    for (size_t i = 0; i < count; i++)
        json_number(json, NULL, numbers[i]);
    json_close(json);
}
