/* A flat row of named values, in the order in which they were added. All zero bytes are an empty one. */
#ifndef EARVIZ_FACTS_H
#define EARVIZ_FACTS_H

#include "replay/base/memory.h"

#include <stdbool.h>
#include <stdint.h>

struct fact {
    char *key;
    enum { FACT_NUMBER, FACT_INTEGER, FACT_TEXT, FACT_FLAG } type;
    double number;   /* set for all but text; NaN is JSON's null */
    int64_t integer; /* exact, for an integer or a flag */
    char *text;
};

struct facts {
    struct fact *items;
    size_t count, capacity;
};

/* These append, and copy their strings. Each key is added once. */
void facts_add_number(struct facts *facts, const char *key, double number);
void facts_add_integer(struct facts *facts, const char *key, int64_t integer);
void facts_add_flag(struct facts *facts, const char *key, bool flag);
void facts_add_text(struct facts *facts, const char *key, const char *text);

/* Adds a number if it is finite, rounded to the 12 digits that are not noise. */
void facts_add_figure(struct facts *facts, const char *key, double number);

/* Appends copies of the facts whose keys are new. */
void facts_merge(struct facts *facts, const struct facts *other);

/* NULL, NaN and "" where the key is missing or of another type. */
const struct fact *facts_find(const struct facts *facts, const char *key);
double facts_number(const struct facts *facts, const char *key);
const char *facts_text(const struct facts *facts, const char *key);

void facts_destroy(struct facts *facts);

#endif
