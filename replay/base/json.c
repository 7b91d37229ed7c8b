#include "replay/base/json.h"

#include <math.h>
#include <string.h>

static bool is_plain(unsigned char byte)
{
    return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\' && byte != '<' && byte != '>' &&
           byte != '&';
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

void json_put_text(struct buffer *json, const char *text)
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

void json_put_number(struct buffer *json, double number)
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

void json_put_value(struct buffer *json, const struct fact *fact)
{
    if (fact->type == FACT_TEXT)
        json_put_text(json, fact->text);
    else if (fact->type == FACT_FLAG)
        buffer_put(json, fact->integer ? "true" : "false");
    else if (fact->type == FACT_INTEGER)
        buffer_put_integer(json, fact->integer);
    else
        json_put_number(json, fact->number);
}

void json_put_facts(struct buffer *json, const struct facts *facts)
{
    for (size_t i = 0; i < facts->count; i++) {
        buffer_append(json, ", ", i > 0 ? 2 : 0);
        json_put_text(json, facts->items[i].key);
        buffer_append(json, ": ", 2);
        json_put_value(json, &facts->items[i]);
    }
}

static void put_text_member(struct buffer *json, const char *opening, const char *text)
{
    buffer_put(json, opening);
    json_put_text(json, text);
}

static void put_number_member(struct buffer *json, const char *opening, double number)
{
    buffer_put(json, opening);
    json_put_number(json, number);
}

static void put_finding(struct buffer *json, const struct finding *finding)
{
    const struct finding_place *places = finding->places.items;
    put_text_member(json, "{\"code\": ", finding->code);
    put_text_member(json, ", \"title\": ", finding->title);
    put_number_member(json, ", \"step_id\": ", finding->step);
    buffer_put(json, ", \"nodes\": [");
    for (size_t i = 0; i < finding->places.count; i++)
        if (i == 0 || places[i].lane->node_index != places[i - 1].lane->node_index)
            put_text_member(json, i > 0 ? ", " : "", places[i].lane->key.node);
    put_number_member(json, "], \"energy_j\": ", finding->energy_j);
    put_text_member(json, ", \"text\": ", finding->text);
    put_text_member(json, ", \"method\": ", finding->method);
    put_text_member(json, ", \"advice\": ", finding->advice);
    buffer_put(json, ", \"places\": [");
    for (size_t i = 0; i < finding->places.count; i++) {
        put_text_member(json, i > 0 ? ", {\"node\": " : "{\"node\": ", places[i].lane->key.node);
        put_number_member(json, ", \"gpu\": ", places[i].gpu < 0 ? (double)NAN : places[i].gpu);
        put_number_member(json, ", \"start_time\": ", (double)places[i].from_ms / 1000);
        put_number_member(json, ", \"end_time\": ", (double)places[i].to_ms / 1000);
        put_number_member(json, ", \"energy_j\": ", places[i].energy_j);
        buffer_put(json, "}");
    }
    buffer_put(json, "]}");
}

void json_put_findings(struct buffer *json, const struct findings *findings, const struct step *step)
{
    const char *joint = "";
    buffer_put(json, "[");
    for (size_t i = 0; i < findings->count; i++) {
        if (step && findings->items[i].step != step->id)
            continue;
        buffer_put(json, joint);
        put_finding(json, &findings->items[i]);
        joint = ", ";
    }
    buffer_put(json, "]");
}
