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
};

extern const struct figure_shape FIGURE_SINGLE, FIGURE_STACKED, FIGURE_PAIRED;

enum { FIGURE_MAX_PANELS = 48 };

struct figure {
    const struct figure_shape *shape;
    char *title;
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
