#include "replay/model/facts.h"

#include <math.h>
#include <string.h>

enum { FIRST_CAPACITY = 64 };

enum key facts_key_for(struct facts *facts, const char *name)
{
    enum key key = key_by_name(name);
    if (key != KEY_NONE)
        return key;
    texts_add(&facts->names, name);
    return (enum key)(KEY_END + facts->names.count - 1);
}

static void add(struct facts *facts, enum key key, struct fact fact)
{
    fact.key = key < KEY_END ? key : KEY_NONE;
    fact.name = key < KEY_END ? key_table[key].name : facts->names.items[key - KEY_END];
    if (!facts->places) {
        facts->places = memory_zeroed(KEY_END, sizeof *facts->places);
        /* Thousands of rows that each grow from one fact would leave the heap full of holes. */
        facts->items = memory_reserve(facts->items, &facts->capacity, FIRST_CAPACITY, sizeof *facts->items);
    }
    *ARRAY_PUSH(facts) = fact;
    if (key < KEY_END && facts->places[key] == 0)
        facts->places[key] = (uint32_t)facts->count;
}

void facts_add_number(struct facts *facts, enum key key, double number)
{
    add(facts, key, (struct fact){.type = FACT_NUMBER, .number = number});
}

void facts_add_integer(struct facts *facts, enum key key, int64_t integer)
{
    add(facts, key, (struct fact){.type = FACT_INTEGER, .number = (double)integer, .integer = integer});
}

void facts_add_flag(struct facts *facts, enum key key, bool flag)
{
    add(facts, key, (struct fact){.type = FACT_FLAG, .number = flag, .integer = flag});
}

void facts_add_text(struct facts *facts, enum key key, const char *text)
{
    add(facts, key, (struct fact){.type = FACT_TEXT, .number = NAN, .text = text_copy(text)});
}

void facts_add_figure(struct facts *facts, enum key key, double number)
{
    double scale = 1;
    while (number != floor(number) && fabs(number) * scale < 1e11 && scale < 1e22)
        scale *= 10;
    if (isfinite(number))
        facts_add_number(facts, key, round(number * scale) / scale);
}

void facts_merge(struct facts *facts, const struct facts *other)
{
    for (size_t i = 0; i < other->count; i++) {
        struct fact fact = other->items[i];
        if (fact.key ? facts_find(facts, fact.key) : facts_find_named(facts, fact.name))
            continue;
        fact.text = fact.text ? text_copy(fact.text) : NULL;
        add(facts, fact.key ? fact.key : facts_key_for(facts, fact.name), fact);
    }
}

void facts_remove(struct facts *facts, enum key key)
{
    if (!facts_find(facts, key))
        return;
    size_t at = facts->places[key] - 1;
    free(facts->items[at].text);
    facts->places[key] = 0;
    for (facts->count--; at < facts->count; at++) {
        facts->items[at] = facts->items[at + 1];
        facts->places[facts->items[at].key] = facts->items[at].key ? (uint32_t)at + 1 : 0;
    }
}

const struct fact *facts_find(const struct facts *facts, enum key key)
{
    return facts->places && facts->places[key] > 0 ? &facts->items[facts->places[key] - 1] : NULL;
}

double facts_number(const struct facts *facts, enum key key)
{
    const struct fact *fact = facts_find(facts, key);
    return fact ? fact->number : NAN;
}

const char *facts_text(const struct facts *facts, enum key key)
{
    const struct fact *fact = facts_find(facts, key);
    return fact && fact->text ? fact->text : "";
}

const struct fact *facts_find_named(const struct facts *facts, const char *name)
{
    enum key key = key_by_name(name);
    for (size_t i = 0; key == KEY_NONE && i < facts->count; i++)
        if (strcmp(facts->items[i].name, name) == 0)
            return &facts->items[i];
    return facts_find(facts, key);
}

double facts_number_named(const struct facts *facts, const char *name)
{
    const struct fact *fact = facts_find_named(facts, name);
    return fact ? fact->number : NAN;
}

void fact_write_json(struct json *json, const char *name, const struct fact *fact)
{
    if (fact->type == FACT_TEXT)
        json_text(json, name, fact->text);
    else if (fact->type == FACT_FLAG)
        json_flag(json, name, fact->integer);
    else if (fact->type == FACT_INTEGER)
        json_integer(json, name, fact->integer);
    else
        json_number(json, name, fact->number);
}

void facts_destroy(struct facts *facts)
{
    for (size_t i = 0; i < facts->count; i++)
        free(facts->items[i].text);
    texts_destroy(&facts->names);
    free(facts->places);
    free(facts->items);
    *facts = (struct facts){0};
}
