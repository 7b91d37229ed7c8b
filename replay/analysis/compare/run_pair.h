/* Two runs side by side. */
#ifndef EARVIZ_RUN_PAIR_H
#define EARVIZ_RUN_PAIR_H

#include "replay/analysis/summary/summary.h"

/* The last has no key. */
extern const struct compared {
    enum key key;
    int better;        /* 1 if more is better, -1 if less is, else 0 */
    const char *label; /* where the key's own is too long for the column, else NULL */
} compared_figures[];

/* A figure of a whole run, or NaN. */
double run_pair_figure(const struct summary *run, enum key key);

/* Whether the two energies are of the same quality. */
bool run_pair_is_like(const struct summary *first, const struct summary *second);

/* Adds KEY_difference (second minus first) and KEY_change_frac for each figure that both have. */
void run_pair_add_facts(const struct summary *first, const struct summary *second, struct facts *facts);

#endif
