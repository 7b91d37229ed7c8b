/* Which colour a cell of a grid gets. */
#ifndef EARVIZ_SCALE_H
#define EARVIZ_SCALE_H

#include "replay/analysis/bins/grid.h"

/* "mean", "minimum" and "maximum". */
extern const char *const aggregate_names[AGGREGATE_COUNT];

struct scale {
    enum aggregate aggregate;
    double min, max;    /* of the colours; equal if the values are, and NaN if there are none */
    double step;        /* the width of a band of one colour, or 0 */
    double least, most; /* the same for the extreme samples that are not outliers */
    bool manual;        /* the range is the configuration's */
    bool below, above;  /* some cell is outside the range */
};

/*
 * One scale for filled grids of one measure. It spans their cells, apart from outliers, unless `manual`
 * is set and the measure has a range.
 */
struct scale scale_fit(const struct grid *const *grids, size_t count, enum aggregate aggregate, bool manual);

enum { SHADE_LEVELS = 256, SHADE_BELOW = SHADE_LEVELS, SHADE_ABOVE, SHADE_NONE };

/* Where a value within the range stands in the palette: below SHADE_LEVELS. */
unsigned scale_level(const struct scale *scale, double value);

/* A level of the palette, or one of the three other shades. */
unsigned scale_shade(const struct scale *scale, const struct grid *grid, struct grid_cell cell);

/* The colour of any shade but SHADE_NONE. */
uint32_t scale_colour(unsigned shade);

#endif
