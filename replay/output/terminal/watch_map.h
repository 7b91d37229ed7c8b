/* A heatmap in characters. For watch.c. */
#ifndef EARVIZ_WATCH_MAP_H
#define EARVIZ_WATCH_MAP_H

#include "replay/output/scale.h"
#include "replay/output/terminal/tty.h"

/* The lines that a map has besides its bands: the mean, the time axis and the key. */
enum { WATCH_MAP_EXTRA_LINES = 3 };

/* 2 where half blocks can be coloured, else 1. */
size_t watch_map_bands_per_line(const struct tty_traits *traits);

/* The columns that the labels leave. */
size_t watch_map_columns(const struct grid *grid, const struct tty_traits *traits);

/* Appends a filled grid, with its bands in at most `lines` lines. */
void watch_map_put(struct buffer *text, const struct grid *grid, const struct scale *scale,
                   const struct tty_traits *traits, size_t lines);

#endif
