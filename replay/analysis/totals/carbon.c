#include "replay/analysis/totals/carbon.h"

#include "replay/analysis/totals/methods_sentence.h"

#include <math.h>

static const double JOULES_PER_KWH = 3.6e6;

static const struct {
    const char *name, *meaning;
    enum key key, result;
    double least, most;
} factor_table[SITE_FACTORS] = {
    [FACTOR_PUE] = {"pue", "a PUE, the facility's energy over its computers',", KEY_PUE,
                    KEY_FACILITY_ENERGY_J, 1, 10},
    [FACTOR_CO2] = {"co2", "the carbon intensity, in grams per kWh,", KEY_CO2_G_PER_KWH, KEY_CO2_G, 0, 5000},
    [FACTOR_PRICE] = {"price", "the price of a kWh", KEY_PRICE_PER_KWH, KEY_COST, 0, 1e6},
};

enum site_factor site_factor_by_name(const char *name)
{
    enum site_factor factor = 0;
    while (factor < SITE_FACTORS && strcmp(factor_table[factor].name, name) != 0)
        factor++;
    return factor;
}

bool site_factors_set(struct site_factors *factors, enum site_factor factor, double value,
                      struct error *error)
{
    if (!(value >= factor_table[factor].least && value <= factor_table[factor].most))
        return error_set(error, "%s must be a number from %.0f to %.0f", factor_table[factor].meaning,
                         factor_table[factor].least, factor_table[factor].most);
    factors->values[factor] = value;
    factors->given[factor] = true;
    return true;
}

void carbon_add_figures(const struct site_factors *factors, double energy_j, struct facts *facts)
{
    double billed_j = factors->given[FACTOR_PUE] ? energy_j * factors->values[FACTOR_PUE] : energy_j;
    for (enum site_factor factor = 0; factor < SITE_FACTORS; factor++) {
        if (!factors->given[factor])
            continue;
        facts_add_number(facts, factor_table[factor].key, factors->values[factor]);
        facts_add_figure(facts, factor_table[factor].result,
                         factor == FACTOR_PUE ? billed_j
                                              : billed_j / JOULES_PER_KWH * factors->values[factor]);
    }
    if (factors->given[FACTOR_PRICE] && factors->currency)
        facts_add_text(facts, KEY_CURRENCY, factors->currency);
}

void carbon_add_facts(const struct site_factors *factors, struct facts *facts)
{
    double energy_j = facts_number(facts, KEY_ENERGY_J);
    if (isnan(energy_j) || facts_find(facts, KEY_METHODS_SENTENCE))
        return;
    carbon_add_figures(factors, energy_j, facts);
    char *sentence = methods_sentence(facts);
    facts_add_text(facts, KEY_METHODS_SENTENCE, sentence);
    free(sentence);
}

void carbon_add_to_summary(const struct site_factors *factors, struct summary *summary)
{
    carbon_add_facts(factors, &summary->facts);
    for (size_t i = 0; i < summary->job->step_count; i++)
        carbon_add_facts(factors, &summary->steps[i].facts);
}
