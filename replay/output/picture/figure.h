/* A picture of one or more heatmaps, with a title, a legend and notes. */
#ifndef EARVIZ_FIGURE_H
#define EARVIZ_FIGURE_H

#include "replay/analysis/findings/finding.h"
#include "replay/output/picture/panel.h"

/* How panels are arranged, and the size of the grids that fill them, a cell to a pixel. */
struct figure_shape {
    size_t across;
    size_t columns, most_bands;
    double strip_height;
    double width, left; /* of the page and of the rows' labels; 0 where the labels decide */
};

extern const struct figure_shape FIGURE_SINGLE, FIGURE_STACKED, FIGURE_PAIRED;

/* The shape on a page of `width` pixels, with room for the labels of these grids. 0 leaves it as it is. */
struct figure_shape figure_shape_fit(const struct figure_shape *shape, unsigned width,
                                     const struct grid *grids, size_t count);

enum { FIGURE_MAX_PANELS = 48 };

struct figure {
    const struct figure_shape *shape;
    char *title; /* NULL for none, and then the subtitles are left out too */
    struct texts subtitles;
    struct panel panels[FIGURE_MAX_PANELS]; /* at least one, in the order of reading */
    size_t panel_count;
    const struct findings *findings; /* of the panels' job; may be NULL */
    struct texts notes;
};

MUST_CHECK bool figure_write(const struct figure *figure, enum canvas_format format, FILE *stream,
                             struct error *error);

/* Frees the texts. */
void figure_destroy(struct figure *figure);

#endif
