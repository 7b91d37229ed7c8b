/*
 * JSON text, appended to a buffer. It is valid UTF-8 whatever users' text holds, and safe inside an HTML
 * script element: '<', '>', '&' and the line separators are escaped.
 */
#ifndef EARVIZ_JSON_H
#define EARVIZ_JSON_H

#include "replay/analysis/findings/finding.h"
#include "replay/model/facts.h"

/* A string with its quotes. */
void json_put_text(struct buffer *json, const char *text);

/* A number that reads back exactly, or null if it is not finite. */
void json_put_number(struct buffer *json, double number);

void json_put_value(struct buffer *json, const struct fact *fact);

/* The members `"key": value, ...`, without braces. */
void json_put_facts(struct buffer *json, const struct facts *facts);

/* An array of the findings of one step, or of all if `step` is NULL. docs/findings.md lists their keys. */
void json_put_findings(struct buffer *json, const struct findings *findings, const struct step *step);

#endif
