/* The words around a heatmap: what it shows, and what a reader must know to read it rightly. */
#ifndef EARVIZ_CAPTION_H
#define EARVIZ_CAPTION_H

#include "replay/model/facts.h"
#include "replay/output/scale.h"

/* Its name, policy, nodes, start and length, for free(). */
NEVER_NULL char *caption_job(const struct job *job);

/* The energy, its quality and the total power in a summary's facts, for free(). NULL if unknown. */
char *caption_energy(const struct facts *facts);

/* "min 937 W · mean 1991 W · max 2290 W", for free(). */
NEVER_NULL char *caption_statistics(const struct grid *grid);

/* These add sentences to `notes`, unless they are there. Each starts with `prefix`. */

/* A selection, whole-node data, overlapping applications, nodes without loops or without an end. */
void caption_note_job(struct texts *notes, const char *prefix, const struct grid_tracks *tracks);

/* Hidden devices, constant and impossible values, and values outside the scale. */
void caption_note_values(struct texts *notes, const char *prefix, const struct grid *grid,
                         const struct scale *scale);

/* What a pixel stands for, where it holds several rows or samples. The grids have one window. */
void caption_note_reduction(struct texts *notes, const char *prefix, const struct grid *grids, size_t count,
                            enum aggregate aggregate);

#endif
