/* One heatmap of a figure, with the strip above it, its axes and its colour bar. */
#ifndef EARVIZ_PANEL_H
#define EARVIZ_PANEL_H

#include "replay/output/picture/canvas.h"
#include "replay/output/scale.h"

enum {
    PANEL_RIGHT = 170, /* beside the map, for the colour bar */
    PANEL_BOTTOM = 40, /* under the map, for the labels of the time axis */
    PANEL_AXIS_TITLE = 32,
    PANEL_MOST_STEPS = 50,
    STRIP_RANGE_COLOUR = 0x9dbddc,
    STRIP_MEAN_COLOUR = 0x16406e,
};

extern const struct font PANEL_FONT;

struct panel {
    const struct grid *grid; /* filled */
    struct scale scale;
    char *heading;         /* NULL where the title says it all */
    bool counts_from_step; /* its time axis, so that compared steps line up; else it counts as --from does */
};

struct panel_place {
    struct box strip, map;
    double left; /* the room beside them for labels */
    bool names_time;
};

/* Whether the job has several steps, and few enough to mark their starts. */
bool panel_shows_steps(const struct job *job);

/* The room that the panel's labels need on the left, and its heading and steps above the strip. */
double panel_left(struct canvas *canvas, const struct panel *panel);
double panel_top(struct canvas *canvas, const struct panel *panel, double width); /* of labels and map */

/* The height that suits its rows, up to `most`. */
double panel_map_height(const struct panel *panel, double most);

void panel_draw(struct canvas *canvas, const struct panel *panel, const struct panel_place *place);

/* Where a time, and the top of a band, lie in the map. */
double panel_x(const struct grid *grid, struct box map, int64_t time_ms);
double panel_y(const struct grid *grid, struct box map, size_t band);

/* The pattern that stands for no data. */
void panel_draw_no_data(struct canvas *canvas, struct box box);

#endif
