/*
 * Each region's power in one lane, by least squares: a sample's power is the mean of the regions' powers,
 * weighted by their time in it. Regions that the samples cannot tell apart form a group with one power.
 * A shift between the samples' times and the regions' is fitted too.
 */
#ifndef EARVIZ_REGION_FIT_H
#define EARVIZ_REGION_FIT_H

#include "replay/analysis/regions/region_track.h"

enum { FIT_MOST_GROUPS = 48, FIT_MOST_VALUES = 8 };

/* values[0] is the power. The others are fitted with the same groups, and may be NaN. */
struct fit_sample {
    int64_t from_ms, to_ms;
    double values[FIT_MOST_VALUES];
};

struct fit_group {
    double values[FIT_MOST_VALUES]; /* NaN where no sample has one */
    double error_w;                 /* half the width of the power's 95% interval */
    double seconds;                 /* in the samples */
};

struct fitted_region {
    double seconds, mixed_s; /* in the samples, and in those that hold other regions too */
    unsigned group;
};

/* All zero bytes are one that has not been run. */
struct region_fit {
    struct fitted_region *regions; /* by region */
    ARRAY(uint32_t) seen;          /* those that have time in the samples */
    struct fit_group groups[FIT_MOST_GROUPS];
    size_t group_count;
    int64_t shift_ms; /* how much later the samples were than their records say */
    double mean_w;
    double scatter_w, spread_w; /* the samples' standard deviation from the fit, and from their mean */
};

void region_fit_run(struct region_fit *fit, const struct region_track *track, size_t region_count,
                    const struct fit_sample *samples, size_t count);
void region_fit_destroy(struct region_fit *fit);

/* The region's group if the region is nearly all of it, so that its figures are the region's; else NULL. */
const struct fit_group *region_fit_own_group(const struct region_fit *fit, uint32_t region);

/* The power by which to weigh a region's time in a sample. */
double region_fit_power_w(const struct region_fit *fit, uint32_t region);

#endif
