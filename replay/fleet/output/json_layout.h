/* The lines and digits of a fleet's JSON, which are the same for programs and for the page. */
#ifndef EARVIZ_JSON_LAYOUT_H
#define EARVIZ_JSON_LAYOUT_H

#include "replay/base/json.h"

enum { FIGURE_DIGITS = 12, SHARE_DIGITS = 6 };

/* An array on a new line. Its objects, which open_row starts, get a line each. */
static inline void open_list(struct json *json, const char *name)
{
    json_break(json, "\n");
    json_open_array(json, name);
}

static inline void open_row(struct json *json)
{
    json_break(json, "\n  ");
    json_open_object(json, NULL);
}

static inline void put_figure(struct json *json, const char *name, double number)
{
    json_rounded(json, name, number, FIGURE_DIGITS);
}

#endif
