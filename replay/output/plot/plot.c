#include "replay/output/plot/plot.h"

#include <math.h>

uint32_t plot_colour(size_t index)
{
    /* Okabe and Ito's hues, as in the pages. */
    static const uint32_t colours[PLOT_COLOURS] = {0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7,
                                                   0x56b4e9, 0xd55e00, 0xb8a800, 0x4a4a4a};
    return colours[index % PLOT_COLOURS];
}

struct plot_series *plot_add_series(struct plot *plot, const char *name, uint32_t colour, enum plot_line line)
{
    struct plot_series *series = ARRAY_PUSH(&plot->series);
    *series = (struct plot_series){.name = name ? text_copy(name) : NULL, .colour = colour, .line = line};
    return series;
}

void plot_add_level(struct plot_series *series, double from, double to, double y, double min, double max)
{
    struct plot_point point = {.x = from, .y = y, .below = fmax(y - min, 0), .above = fmax(max - y, 0)};
    const struct plot_point *last =
        series->points.count > 1 ? &series->points.items[series->points.count - 1] : NULL;
    if (last && last->x == from && last->y == y && last->below == point.below && last->above == point.above)
        series->points.count--;
    else
        *ARRAY_PUSH(&series->points) = point;
    point.x = to;
    *ARRAY_PUSH(&series->points) = point;
}

static void axis_destroy(struct plot_axis *axis)
{
    for (size_t i = 0; i < axis->ticks.count; i++)
        free(axis->ticks.items[i].name);
    free(axis->ticks.items);
    free(axis->label);
}

void plot_destroy(struct plot *plot)
{
    for (size_t i = 0; i < plot->series.count; i++) {
        free(plot->series.items[i].name);
        free(plot->series.items[i].points.items);
    }
    free(plot->series.items);
    axis_destroy(&plot->x);
    axis_destroy(&plot->y);
}
