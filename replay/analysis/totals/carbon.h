/* Carbon and cost, from factors that the user or the site gives. None is ever assumed. */
#ifndef EARVIZ_CARBON_H
#define EARVIZ_CARBON_H

#include "replay/analysis/summary/summary.h"

enum site_factor { FACTOR_PUE, FACTOR_CO2, FACTOR_PRICE, SITE_FACTORS };

/* All zero bytes are none. */
struct site_factors {
    double values[SITE_FACTORS];
    bool given[SITE_FACTORS];
    const char *currency; /* or NULL */
};

/* As the option and the key of the configuration are called: "pue", "co2" or "price". Else SITE_FACTORS. */
enum site_factor site_factor_by_name(const char *name);

/* Sets a factor, or says which values it may have. */
MUST_CHECK bool site_factors_set(struct site_factors *factors, enum site_factor factor, double value,
                                 struct error *error);

/* Adds the factors that were given, and what follows from them for so many joules. */
void carbon_add_figures(const struct site_factors *factors, double energy_j, struct facts *facts);

/* Gives a row that has an energy those, and methods_sentence. */
void carbon_add_facts(const struct site_factors *factors, struct facts *facts);

/* The same for a job and each of its steps. */
void carbon_add_to_summary(const struct site_factors *factors, struct summary *summary);

#endif
