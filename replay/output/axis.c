#include "replay/output/axis.h"

#include "common/annotate.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Of a step: what rounding may have taken from a value that lies on a tick. */
static const double SLACK = 1e-6;

struct axis_unit axis_choose_unit(double size, const char *unit)
{
    struct axis_unit chosen = {.factor = 1};
    snprintf(chosen.name.text, sizeof chosen.name.text, "%s", unit);
    if (!(size >= 1e4 || (size > 0 && size < 0.1)) || isinf(size))
        return chosen;
    /* quantity_si knows which units take a prefix. */
    struct phrase phrase = quantity_si(size, unit);
    char *rest;
    double shown = strtod(phrase.text, &rest);
    chosen.factor = pow(10, round(log10(size / shown)));
    if (*unit)
        snprintf(chosen.name.text, sizeof chosen.name.text, "%s", rest + (*rest == ' '));
    else if (chosen.factor > 1)
        snprintf(chosen.name.text, sizeof chosen.name.text, "× 1e%.0f", log10(chosen.factor));
    return chosen;
}

/* 1, 2, 5, 10, 20 ... from rank 0 up, and 0.5, 0.2 ... from -1 down. */
static double round_step(int rank)
{
    static const double digits[] = {1, 2, 5};
    int place = (rank % 3 + 3) % 3;
    int exponent = (rank - place) / 3;
    return digits[place] * pow(10, exponent);
}

static int rank_below(double step)
{
    return 3 * (int)floor(log10(step));
}

static struct axis ticks_within(double min, double max, double step, struct axis_unit unit)
{
    double first = ceil(min / step - SLACK);
    return (struct axis){first, step, (size_t)fmax(0, floor(max / step + SLACK) - first + 1), unit};
}

struct axis axis_of_values(double min, double max, size_t most, struct axis_unit unit)
{
    int rank = rank_below((max - min) / (double)(most + 1));
    struct axis axis = ticks_within(min, max, round_step(rank), unit);
    while (axis.count > most) {
        struct axis coarser = ticks_within(min, max, round_step(++rank), unit);
        if (coarser.count < 2)
            break;
        axis = coarser;
    }
    return axis;
}

struct axis axis_of_time(int64_t from_ms, int64_t to_ms, size_t most)
{
    static const struct {
        double longest, steps[10]; /* in the unit */
        struct axis_unit unit;
    } units[] = {
        {600, {0.001, 0.01, 0.1, 0.5, 1, 2, 5, 10, 30, 60}, {1e3, {"s"}}},
        {240, {1, 2, 5, 10, 15, 30, 60}, {60e3, {"min"}}},
        {96, {0.5, 1, 2, 3, 6, 12, 24}, {3600e3, {"h"}}},
        {INFINITY, {0.5, 1, 2, 7}, {86400e3, {"d"}}},
    };
    size_t at = 0;
    while ((double)(to_ms - from_ms) > units[at].longest * units[at].unit.factor)
        at++;
    struct axis_unit unit = units[at].unit;
    for (size_t i = 0; i < COUNT_OF(units[at].steps) && units[at].steps[i] > 0; i++) {
        struct axis axis =
            ticks_within((double)from_ms, (double)to_ms, units[at].steps[i] * unit.factor, unit);
        if (axis.count <= most)
            return axis;
    }
    struct axis axis = axis_of_values((double)from_ms / unit.factor, (double)to_ms / unit.factor, most, unit);
    axis.step *= unit.factor;
    return axis;
}

double axis_value(const struct axis *axis, size_t tick)
{
    /* Adding zero turns -0 into 0. */
    return (axis->first + (double)tick) * axis->step + 0.0;
}

struct phrase axis_label(const struct axis *axis, size_t tick)
{
    double step = axis->step / axis->unit.factor;
    double value = axis_value(axis, tick) / axis->unit.factor;
    struct phrase phrase;
    if (step < 1e-6 || fabs(value) >= 1e9)
        snprintf(phrase.text, sizeof phrase.text, "%.7g", value);
    else
        snprintf(phrase.text, sizeof phrase.text, "%.*f", (int)fmax(0, ceil(-log10(step) - SLACK)), value);
    return phrase;
}

struct phrase axis_quantity(double value, const char *unit)
{
    struct axis_unit shown = axis_choose_unit(fabs(value), unit);
    struct phrase phrase;
    if (isinf(value))
        snprintf(phrase.text, sizeof phrase.text, "%sinfinity", value < 0 ? "minus " : "");
    else
        snprintf(phrase.text, sizeof phrase.text, "%.4g%s%.40s", value / shown.factor,
                 *shown.name.text ? " " : "", shown.name.text);
    return phrase;
}
