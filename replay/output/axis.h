/* Round numbers for the axes and colour bars of pictures and terminals. */
#ifndef EARVIZ_AXIS_H
#define EARVIZ_AXIS_H

#include "replay/base/quantity.h"

#include <stddef.h>

/* The unit in which values are shown: 2400000 kHz as 2.4 GHz. */
struct axis_unit {
    double factor; /* what a value is divided by */
    struct phrase name;
};

/* For values up to `size`, in `unit`. */
struct axis_unit axis_choose_unit(double size, const char *unit);

/* Evenly spaced ticks. Tick i is at (first + i) * step, in the values' own unit. */
struct axis {
    double first, step;
    size_t count;
    struct axis_unit unit;
};

/* Up to `most` ticks from min to max, or a few more if that is what it takes to have two. */
struct axis axis_of_values(double min, double max, size_t most, struct axis_unit unit);

/* Up to `most` ticks for milliseconds since a start, in s, min, h or d. */
struct axis axis_of_time(int64_t from_ms, int64_t to_ms, size_t most);

double axis_value(const struct axis *axis, size_t tick);

/* The number alone, with as many decimals as the step needs. */
struct phrase axis_label(const struct axis *axis, size_t tick);

/* A value with its unit, to about four digits: "1991 W", "2.394 GHz". */
struct phrase axis_quantity(double value, const char *unit);

#endif
