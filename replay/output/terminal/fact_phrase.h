/* Figures as the screen shows them. One that is missing is "-". */
#ifndef EARVIZ_FACT_PHRASE_H
#define EARVIZ_FACT_PHRASE_H

#include "replay/base/quantity.h"
#include "replay/model/facts.h"

/* In a unit of keys.def. Hours and GFLOPS/W are shown without it, as the text around them gives it. */
struct phrase figure_phrase(double value, const char *unit);

/* A count has all its digits, and node seconds are a share of the row's node-hours. */
struct phrase fact_phrase(const struct facts *facts, enum key key);

#endif
