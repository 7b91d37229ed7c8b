#include "replay/fleet/job/plausibility.h"

#include "replay/base/quantity.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <string.h>

/* The summary leaves impossible values out. Up to this share of the loop records, they spoil no mean. */
static const double most_implausible_share = 0.05;

void plausibility_open(struct plausibility *plausibility, const struct thresholds *thresholds,
                       const struct facts *site_limits, double min_node_power_w)
{
    *plausibility = (struct plausibility){.min_node_power_w = min_node_power_w};
    for (size_t i = 0; i < site_limits->count; i++) {
        const struct fact *limit = &site_limits->items[i];
        if (limit->number > 0 && limit->key < KEY_END)
            *ARRAY_PUSH(&plausibility->limits) = (struct row_limit){limit->key, {-DBL_MAX, limit->number}};
    }
    for (const struct metric *metric = catalogue; metric < catalogue + catalogue_count; metric++) {
        struct value_range range = thresholds_possible(thresholds, metric->slot);
        if (metric->scope != SCOPE_EXTRA && range.highest < DBL_MAX)
            *ARRAY_PUSH(&plausibility->limits) =
                (struct row_limit){key_of_statistic(metric, STAT_MEAN), range};
    }
}

void plausibility_keys(const struct plausibility *plausibility, struct texts *keys)
{
    static const enum key own_keys[] = {KEY_IMPLAUSIBLE_VALUES, KEY_LOOPS, KEY_ENERGY_J, KEY_DURATION_S,
                                        KEY_NODES};
    for (size_t i = 0; i < COUNT_OF(own_keys); i++)
        texts_add(keys, key_table[own_keys[i]].name);
    for (size_t i = 0; i < plausibility->limits.count; i++)
        texts_add(keys, key_table[plausibility->limits.items[i].key].name);
}

static struct row_flaw passed_limit(const struct row_limit *limit, double value)
{
    const struct key_info *key = &key_table[limit->key];
    bool is_over = value > limit->range.highest;
    char *text =
        text_format("%s %s %s", key->label, is_over ? "over" : "under",
                    quantity_si(is_over ? limit->range.highest : limit->range.lowest, key->unit).text);
    if (islower((unsigned char)text[1]))
        *text = (char)tolower((unsigned char)*text);
    return (struct row_flaw){limit->key, text, strcmp(key->unit, "W") == 0};
}

struct row_flaw plausibility_check(const struct plausibility *plausibility, const struct facts *row)
{
    for (size_t i = 0; i < plausibility->limits.count; i++) {
        const struct row_limit *limit = &plausibility->limits.items[i];
        if (is_impossible(limit->range, facts_number(row, limit->key)))
            return passed_limit(limit, facts_number(row, limit->key));
    }
    double node_w =
        facts_number(row, KEY_ENERGY_J) / facts_number(row, KEY_DURATION_S) / facts_number(row, KEY_NODES);
    if (node_w > 0 && node_w < plausibility->min_node_power_w)
        return (struct row_flaw){
            KEY_ENERGY_J,
            text_format("under %s a node", quantity_si(plausibility->min_node_power_w, "W").text), true};
    if (facts_number(row, KEY_IMPLAUSIBLE_VALUES) >
        most_implausible_share * fmax(facts_number(row, KEY_LOOPS), 0))
        return (struct row_flaw){KEY_IMPLAUSIBLE_VALUES, text_copy("impossible sensor readings"), false};
    return (struct row_flaw){0};
}
