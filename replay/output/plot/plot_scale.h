/* The range, ticks and title of one axis of a plot. */
#ifndef EARVIZ_PLOT_SCALE_H
#define EARVIZ_PLOT_SCALE_H

#include "replay/output/plot/plot.h"

struct plot_scale {
    double min, max;
    char *title; /* with the unit of the ticks */
    ARRAY(struct plot_tick) ticks;
};

/* Fits the plot's x or y axis to its points, with about `most_ticks` round numbers. */
void plot_scale_fit(struct plot_scale *scale, const struct plot *plot, bool is_x, size_t most_ticks);
void plot_scale_destroy(struct plot_scale *scale);

/* From 0 at min to 1 at max. */
static inline double plot_scale_share(const struct plot_scale *scale, double value)
{
    return (value - scale->min) / (scale->max - scale->min);
}

#endif
