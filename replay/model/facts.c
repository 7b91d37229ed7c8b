#include "replay/model/facts.h"

#include "replay/base/text.h"

#include <math.h>
#include <string.h>

static void add(struct facts *facts, const char *key, struct fact fact)
{
    fact.key = text_copy(key);
    *ARRAY_PUSH(facts) = fact;
}

void facts_add_number(struct facts *facts, const char *key, double number)
{
    add(facts, key, (struct fact){.type = FACT_NUMBER, .number = number});
}

void facts_add_integer(struct facts *facts, const char *key, int64_t integer)
{
    add(facts, key, (struct fact){.type = FACT_INTEGER, .number = (double)integer, .integer = integer});
}

void facts_add_flag(struct facts *facts, const char *key, bool flag)
{
    add(facts, key, (struct fact){.type = FACT_FLAG, .number = flag, .integer = flag});
}

void facts_add_text(struct facts *facts, const char *key, const char *text)
{
    add(facts, key, (struct fact){.type = FACT_TEXT, .number = NAN, .text = text_copy(text)});
}

void facts_add_figure(struct facts *facts, const char *key, double number)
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
        if (facts_find(facts, fact.key))
            continue;
        fact.text = fact.text ? text_copy(fact.text) : NULL;
        add(facts, fact.key, fact);
    }
}

const struct fact *facts_find(const struct facts *facts, const char *key)
{
    for (size_t i = 0; i < facts->count; i++)
        if (strcmp(facts->items[i].key, key) == 0)
            return &facts->items[i];
    return NULL;
}

double facts_number(const struct facts *facts, const char *key)
{
    const struct fact *fact = facts_find(facts, key);
    return fact ? fact->number : NAN;
}

const char *facts_text(const struct facts *facts, const char *key)
{
    const struct fact *fact = facts_find(facts, key);
    return fact && fact->text ? fact->text : "";
}

void facts_destroy(struct facts *facts)
{
    for (size_t i = 0; i < facts->count; i++) {
        free(facts->items[i].key);
        free(facts->items[i].text);
    }
    free(facts->items);
    *facts = (struct facts){0};
}
