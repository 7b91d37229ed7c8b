/* Finds the summary rows that hold, or had, values that cannot be true. analysis/thresholds.h says which. */
#ifndef EARVIZ_PLAUSIBILITY_H
#define EARVIZ_PLAUSIBILITY_H

#include "replay/analysis/thresholds.h"

struct row_limit {
    enum key key;
    struct value_range range;
};

struct plausibility {
    ARRAY(struct row_limit) limits;
    double min_node_power_w;
};

/* `site_limits` are a site's own highest values by summary key, where 0 is none. Free limits.items after use.
 */
void plausibility_open(struct plausibility *plausibility, const struct thresholds *thresholds,
                       const struct facts *site_limits, double min_node_power_w);

/* Appends the keys that plausibility_check reads. */
void plausibility_keys(const struct plausibility *plausibility, struct texts *keys);

struct row_flaw {
    enum key key; /* KEY_NONE if the row is plausible */
    char *text;   /* "package power over 6.00 kW", for free() */
    bool spoils_energy;
};

struct row_flaw plausibility_check(const struct plausibility *plausibility, const struct facts *row);

#endif
