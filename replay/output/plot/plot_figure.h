/* A picture of one or more plots, with a title and notes. Its text has the same size at any width. */
#ifndef EARVIZ_PLOT_FIGURE_H
#define EARVIZ_PLOT_FIGURE_H

#include "replay/output/picture/canvas.h"
#include "replay/output/plot/plot.h"

/* Where a point with an item was drawn, in shares of the picture's width and height. */
struct plot_spot {
    double x, y;
    size_t item;
};

struct plot_figure {
    char *title; /* NULL for none */
    struct texts subtitles;
    ARRAY(struct plot) plots;
    struct texts notes;
    int64_t date_ms;
    ARRAY(struct plot_spot) spots; /* of the last writing */
};

/* Copies the labels. The result lasts until the next plot is added. */
struct plot *plot_figure_add(struct plot_figure *figure, const char *x_label, const char *x_unit,
                             const char *y_label, const char *y_unit);

/* The width is in the canvas's pixels, or 0 for that of a page. */
MUST_CHECK bool plot_figure_write(struct plot_figure *figure, enum canvas_format format, unsigned width,
                                  FILE *stream, struct error *error);

void plot_figure_destroy(struct plot_figure *figure);

#endif
