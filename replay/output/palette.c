#include "replay/output/palette.h"

#include "common/annotate.h"

#include <stddef.h>

/* Evenly spaced points of viridis, by Stéfan van der Walt, Nathaniel Smith and Eric Firing (CC0). */
static const uint32_t anchors[] = {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                   0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};

uint32_t palette_colour(double share)
{
    const size_t last = COUNT_OF(anchors) - 1;
    double place = share > 0 ? MIN_OF(share, 1) * (double)last : 0;
    size_t below = MIN_OF((size_t)place, last - 1);
    uint32_t colour = 0;
    for (unsigned shift = 0; shift < 24; shift += 8) {
        double from = anchors[below] >> shift & 0xff;
        double to = anchors[below + 1] >> shift & 0xff;
        colour |= (uint32_t)(from + (to - from) * (place - (double)below) + 0.5) << shift;
    }
    return colour;
}

uint32_t palette_region_colour(size_t place)
{
    static const uint32_t colours[] = {0xf3c466, 0x7fd1b5, 0xe3a9ca, 0x9adcf5, 0xf0a070, 0xe8e27a, 0xb9b0ec};
    return place < sizeof colours / sizeof *colours ? colours[place] : 0xbdbdbd;
}
