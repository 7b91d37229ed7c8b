/* What a plot of points and lines shows. plot_figure.h draws it. */
#ifndef EARVIZ_PLOT_H
#define EARVIZ_PLOT_H

#include "replay/base/text.h"

enum plot_mark { MARK_NONE, MARK_DOT, MARK_RING, MARK_AT_LEAST };

/* A point whose y is not finite breaks its line. */
struct plot_point {
    double x, y;
    double left, right, below, above; /* how far its bars or its band reach from it */
    enum plot_mark mark;
    const char *label; /* borrowed; it is left out where it has no room */
    bool strong;       /* its label is bold, and is placed first */
    size_t item;       /* above 0 to be told where it was drawn */
};

enum plot_line {
    LINE_NONE,
    LINE_SOLID,
    LINE_BAND,  /* solid, within a band in place of bars */
    LINE_LIMIT, /* dashed and upright through its one point, if that is in view */
    LINE_TINT,  /* the plot's whole height behind the lines, from each point to its `right` */
};

struct plot_series {
    char *name; /* in the legend; NULL for none */
    uint32_t colour;
    enum plot_line line;
    ARRAY(struct plot_point) points;
};

struct plot_tick {
    double value;
    char *name;
};

struct plot_axis {
    char *label;
    const char *unit; /* "ms" is the time since a start, and "s" a duration */
    bool from_zero;
    ARRAY(struct plot_tick) ticks; /* rising; if there are any, they replace the round numbers */
};

struct plot {
    struct plot_axis x, y;
    ARRAY(struct plot_series) series;
    bool joins_row;  /* it stands beside the plot before it, where the figure is wide enough */
    bool has_labels; /* it is taller, and has room for them around its points */
};

enum { PLOT_COLOURS = 8 };

/* Colours that colour-blind readers can tell apart. They repeat. */
uint32_t plot_colour(size_t index);

/* Copies the name. The result lasts until the next series is added. */
struct plot_series *plot_add_series(struct plot *plot, const char *name, uint32_t colour,
                                    enum plot_line line);

/* Adds a value that holds from one x to another, and the lowest and highest within it. */
void plot_add_level(struct plot_series *series, double from, double to, double y, double min, double max);

void plot_destroy(struct plot *plot);

#endif
