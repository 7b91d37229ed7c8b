#include "replay/fleet/feature.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Few enough digits to print exactly, and to hide the last-bit differences between C libraries. */
static const double coordinate_steps = 1e6;

void feature_set_destroy(struct feature_set *set)
{
    for (size_t i = 0; i < set->features.count; i++)
        texts_destroy(&set->features.items[i].parts);
    free(set->features.items);
    texts_destroy(&set->needs);
}

void feature_set_keys(const struct feature_set *set, struct texts *keys)
{
    for (size_t i = 0; i < set->needs.count; i++)
        texts_add(keys, set->needs.items[i]);
    for (size_t i = 0; i < set->features.count; i++) {
        const struct feature *feature = &set->features.items[i];
        texts_add(keys, feature->key);
        if (feature->zero_without)
            texts_add(keys, feature->zero_without);
        for (size_t part = 0; part < feature->parts.count; part++)
            texts_add(keys, feature->parts.items[part]);
    }
}

bool feature_set_is_of_io(const struct feature_set *set)
{
    static const char prefix[] = "darshan_";
    for (size_t i = 0; i < set->needs.count; i++)
        if (strncmp(set->needs.items[i], prefix, strlen(prefix)) != 0)
            return false;
    return set->needs.count > 0;
}

bool feature_set_applies(const struct feature_set *set, const struct facts *row)
{
    for (size_t i = 0; i < set->needs.count; i++)
        if (facts_number_named(row, set->needs.items[i]) > 0)
            return true;
    return set->needs.count == 0;
}

double feature_value(const struct feature *feature, const struct facts *row)
{
    if (feature->zero_without && !(facts_number_named(row, feature->zero_without) > 0))
        return -0.0;
    double value = facts_number_named(row, feature->key);
    if (!(value >= 0 && isfinite(value)))
        return NAN;
    if (!feature->is_share)
        return fabs(value);
    double whole = feature->whole;
    for (size_t i = 0; i < feature->parts.count; i++)
        whole += fmax(facts_number_named(row, feature->parts.items[i]), 0);
    return whole > 0 ? fmin(fabs(value) / whole, 1) : NAN;
}

bool feature_is_absent(double value)
{
    return value == 0 && signbit(value);
}

double feature_coordinate(const struct feature *feature, double value)
{
    return round((feature->is_share ? fabs(value) : log10(1 + value)) * coordinate_steps) / coordinate_steps;
}

/* As percent() of web/shared/format.js, which shows the same figures. */
struct phrase feature_share_phrase(double share)
{
    bool is_near_an_end = share < 0.0995 || (share > 0.99 && share < 1);
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.*f", is_near_an_end, 100 * share);
    snprintf(phrase.text, sizeof phrase.text, "%g%%", strtod(phrase.text, NULL));
    return phrase;
}

struct phrase feature_phrase(const struct feature *feature, double value)
{
    value = fabs(value);
    if (feature->is_share)
        return feature_share_phrase(value);
    return strcmp(feature->unit, "s") == 0 && value < 1e15 ? quantity_duration(llround(value * 1000))
                                                           : quantity_si(value, feature->unit);
}
