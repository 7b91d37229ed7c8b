/* PNG files, written several times quicker than by cairo, which tries every filter on every line. */
#ifndef EARVIZ_PNG_H
#define EARVIZ_PNG_H

#include <stdint.h>
#include <stdio.h>

struct png_image {
    const uint32_t *pixels; /* 0xRRGGBB in the low bits, line after line */
    size_t width, height;
    unsigned dots_per_inch;
    const char *title; /* UTF-8 */
};

/* The stream's error flag tells whether this failed. */
void png_write(FILE *stream, const struct png_image *image);

#endif
