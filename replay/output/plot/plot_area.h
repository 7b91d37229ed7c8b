/* Draws what is within a plot's axes. */
#ifndef EARVIZ_PLOT_AREA_H
#define EARVIZ_PLOT_AREA_H

#include "replay/output/picture/canvas.h"
#include "replay/output/plot/plot_scale.h"

/* 8 points. */
extern const struct font PLOT_FONT;

struct plot_area {
    const struct plot *plot;
    struct plot_scale x, y;
    struct box box;
};

double plot_area_x(const struct plot_area *area, double value);
double plot_area_y(const struct plot_area *area, double value);

/* The lines, marks and labels. */
void plot_area_draw(struct canvas *canvas, const struct plot_area *area);

/* Whether the series has anything in view. */
bool plot_area_shows(const struct plot_area *area, const struct plot_series *series);

/* A sample of a series for the legend. */
void plot_draw_key(struct canvas *canvas, const struct plot_series *series, struct box box);

#endif
