/* What is drawn over a heatmap: the starts of steps, nodes that stopped, and findings. For figure.c. */
#ifndef EARVIZ_MARKS_H
#define EARVIZ_MARKS_H

#include "replay/analysis/findings/finding.h"
#include "replay/output/picture/panel.h"

void marks_draw_steps(struct canvas *canvas, const struct grid *grid, const struct panel_place *place);
void marks_draw_boundary(struct canvas *canvas, double x, double top, double bottom);

/* Whether a few lanes have no end. If all lack one the job is running, and crosses would say nothing. */
bool marks_shows_stops(const struct job *job);
void marks_draw_stops(struct canvas *canvas, const struct grid *grid, struct box map);
void marks_draw_cross(struct canvas *canvas, double x, double y);

/* Outlines the findings, numbered from 1, each on the panel that shows it best. */
void marks_draw_findings(struct canvas *canvas, const struct panel *panels, const struct panel_place *places,
                         size_t panel_count, const struct finding *findings, size_t count);
void marks_draw_badge(struct canvas *canvas, double x, double y, size_t number);

#endif
