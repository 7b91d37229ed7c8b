/* The colours of heatmaps, as 0xRRGGBB. */
#ifndef EARVIZ_PALETTE_H
#define EARVIZ_PALETTE_H

#include <stddef.h>
#include <stdint.h>

/* Outside the scale. */
enum { PALETTE_BELOW = 0xc9a7f5, PALETTE_ABOVE = 0xe8380d };

/* From dark at 0 to light at 1, so it also reads in grey. Other shares are cut to these. */
uint32_t palette_colour(double share);

/* For regions, light enough for black text. The eighth and later are grey. */
uint32_t palette_region_colour(size_t place);

#endif
