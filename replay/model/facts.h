/* A flat row of named values, in the order in which they were added. All zero bytes are an empty one. */
#ifndef EARVIZ_FACTS_H
#define EARVIZ_FACTS_H

#include "replay/base/json.h"
#include "replay/model/keys.h"

struct fact {
    const char *name;
    enum key key; /* KEY_NONE if the table lacks the name */
    enum fact_type type;
    double number;   /* set for all but text; NaN is JSON's null */
    int64_t integer; /* exact, for an integer or a flag */
    char *text;
};

struct facts {
    struct fact *items;
    size_t count, capacity;
    uint32_t *places;   /* for each key of the table, 1 + its index in `items`, or 0 */
    struct texts names; /* those that the table lacks */
};

/* The key under which to add a name that is only known at run time. It is valid for this row alone. */
enum key facts_key_for(struct facts *facts, const char *name);

/* These append, and copy their strings. Each key is added once. */
void facts_add_number(struct facts *facts, enum key key, double number);
void facts_add_integer(struct facts *facts, enum key key, int64_t integer);
void facts_add_flag(struct facts *facts, enum key key, bool flag);
void facts_add_text(struct facts *facts, enum key key, const char *text);

/* Adds a number if it is finite, rounded to the 12 digits that are not noise. */
void facts_add_figure(struct facts *facts, enum key key, double number);

/* Appends copies of the facts whose keys are new. */
void facts_merge(struct facts *facts, const struct facts *other);

/* The key is one of the table's, and may be missing. */
void facts_remove(struct facts *facts, enum key key);

/* NULL, NaN and "" where the key is missing or of another type. The key is one of the table's. */
const struct fact *facts_find(const struct facts *facts, enum key key);
double facts_number(const struct facts *facts, enum key key);
const char *facts_text(const struct facts *facts, enum key key);

/* The same for a name from a user's file or the configuration. */
const struct fact *facts_find_named(const struct facts *facts, const char *name);
double facts_number_named(const struct facts *facts, const char *name);

/* Writes the value as a member called `name`, or as an item if that is NULL. */
void fact_write_json(struct json *json, const char *name, const struct fact *fact);

void facts_destroy(struct facts *facts);

#endif
