#include "replay/output/scale.h"

#include "replay/output/palette.h"

#include <math.h>

const char *const aggregate_names[AGGREGATE_COUNT] = {"mean", "minimum", "maximum"};

/* Cells are floats: a smaller difference, as a share of the values, is rounding. */
static const double ROUNDING = 1e-6;

/* The least span of a scale, as a share of its values: a sensor's jitter must not look like change. */
static const double LEAST_SPAN = 0.02;

/* Makes a range either a single value or at least LEAST_SPAN wide. */
static void widen_narrow_range(double *min, double *max)
{
    double lacking = LEAST_SPAN * fabs(*max) - (*max - *min);
    if (*max - *min <= ROUNDING * fabs(*max)) {
        *min = *max;
    } else if (lacking > 0) {
        /* Downwards only, which keeps a share below 100%. */
        *min -= lacking;
    }
}

struct scale scale_fit(const struct grid *const *grids, size_t count, enum aggregate aggregate, bool manual)
{
    const struct measure *measure = &grids[0]->measure;
    struct scale scale = {.aggregate = aggregate, .min = NAN, .max = NAN, .least = NAN, .most = NAN};
    for (size_t i = 0; i < count; i++) {
        const struct grid *grid = grids[i];
        grid_extend_range(grid, aggregate, &scale.min, &scale.max);
        if (grid_is_outlier(grid, grid->total)) {
            grid_extend_range(grid, AGGREGATE_MIN, &scale.least, &scale.most);
            grid_extend_range(grid, AGGREGATE_MAX, &scale.least, &scale.most);
        } else {
            scale.least = fmin(scale.least, grid->total.value[AGGREGATE_MIN]);
            scale.most = fmax(scale.most, grid->total.value[AGGREGATE_MAX]);
        }
        scale.below |= grid->total.value[AGGREGATE_MIN] < -grid->outlier_limit;
        scale.above |= grid->total.value[AGGREGATE_MAX] > grid->outlier_limit;
    }
    widen_narrow_range(&scale.least, &scale.most);
    if (manual && measure->has_range) {
        scale.manual = true;
        scale.below |= scale.min < (float)measure->range_min;
        scale.above |= scale.max > (float)measure->range_max;
        scale.min = measure->range_min;
        scale.max = measure->range_max;
        scale.step = measure->step;
    } else {
        widen_narrow_range(&scale.min, &scale.max);
    }
    return scale;
}

static double share_of(const struct scale *scale, double value)
{
    double span = scale->max - scale->min;
    if (!(span > 0))
        return scale->max == 0 ? 0 : 0.5;
    if (scale->step <= 0)
        return value > scale->min ? MIN_OF((value - scale->min) / span, 1) : 0;
    double last_band = ceil(span / scale->step - ROUNDING) - 1;
    double band = floor((value + ROUNDING * fabs(value) - scale->min) / scale->step);
    return last_band > 0 ? fmin(fmax(band, 0), last_band) / last_band : 0.5;
}

unsigned scale_level(const struct scale *scale, double value)
{
    return (unsigned)(share_of(scale, value) * (SHADE_LEVELS - 1) + 0.5);
}

unsigned scale_shade(const struct scale *scale, const struct grid *grid, struct grid_cell cell)
{
    float value = cell.value[scale->aggregate];
    if (isnan(value))
        return SHADE_NONE;
    /* An outlier spoils the mean of its cell, but not the opposite extreme. */
    if (cell.value[scale->aggregate == AGGREGATE_MIN ? AGGREGATE_MIN : AGGREGATE_MAX] > grid->outlier_limit ||
        (scale->manual && value > (float)scale->max))
        return SHADE_ABOVE;
    if (cell.value[scale->aggregate == AGGREGATE_MAX ? AGGREGATE_MAX : AGGREGATE_MIN] <
            -grid->outlier_limit ||
        (scale->manual && value < (float)scale->min))
        return SHADE_BELOW;
    return scale_level(scale, value);
}

uint32_t scale_colour(unsigned shade)
{
    if (shade < SHADE_LEVELS)
        return palette_colour((double)shade / (SHADE_LEVELS - 1));
    return shade == SHADE_BELOW ? PALETTE_BELOW : PALETTE_ABOVE;
}
