/* Counts the impossible values that a pass takes out. */
#ifndef EARVIZ_IMPOSSIBLE_VALUES_H
#define EARVIZ_IMPOSSIBLE_VALUES_H

#include "replay/analysis/pass/pass.h"

struct impossible_value {
    const struct lane *lane;
    unsigned slot;
    double value;
};

struct impossible_values {
    struct slotset slots;          /* those to look at */
    uint64_t count;                /* in loops */
    struct impossible_value first; /* in the order of the nodes */
};

void impossible_values_add_to_pass(struct impossible_values *values, struct pass *pass);

#endif
