/* A job's regions as a ribbon of coloured bands between a panel's strip and its map. For figure.c. */
#ifndef EARVIZ_REGION_RIBBON_H
#define EARVIZ_REGION_RIBBON_H

#include "replay/output/picture/panel.h"

/* The room that the ribbon of a panel needs; 0 if its job has no regions. */
double region_ribbon_height(const struct panel *panel);

/* Draws it just above the map. */
void region_ribbon_draw(struct canvas *canvas, const struct panel *panel, const struct panel_place *place);

/* Names the colours, from the top left of `room`, and returns the height. It only measures unless `drawing`.
 */
double region_ribbon_legend(struct canvas *canvas, const struct panel *panel, struct box room, bool drawing);

#endif
