/* Drawing with cairo for PNG, PDF and SVG alike. Lengths are pixels of the PNG, at 200 to the inch. */
#ifndef EARVIZ_CANVAS_H
#define EARVIZ_CANVAS_H

#include "common/error.h"
#include "replay/base/text.h"

#include <cairo.h>
#include <stdio.h>

enum canvas_format { CANVAS_PNG, CANVAS_PDF, CANVAS_SVG, CANVAS_UNNAMED };

/* The format that a path names by its extension, in any letter case, or CANVAS_UNNAMED. */
enum canvas_format canvas_format_of(const char *path);

/* The pixels of a length on paper. */
unsigned canvas_pixels(double inches);

enum { INK_BLACK = 0x1a1a1a, INK_GREY = 0x595959, INK_FAINT = 0xdddddd, INK_WHITE = 0xffffff };

struct font {
    double size;
    bool bold;
    uint32_t colour;
};

struct box {
    double x, y, width, height;
};

struct canvas {
    cairo_t *cairo;
    enum canvas_format format;
    FILE *stream;
    char *title;
    bool ascii_only; /* the machine has no fonts, and cairo's own has no other characters */
};

/* Texts can be measured from here on. */
void canvas_open(struct canvas *canvas);
void canvas_close(struct canvas *canvas);

struct canvas_page {
    enum canvas_format format;
    int width, height;
    const char *title;
    int64_t date_ms; /* for the file's properties, in place of the present: a run can be repeated */
};

/* Starts a white page, and writes it out. */
void canvas_begin(struct canvas *canvas, const struct canvas_page *page, FILE *stream);
MUST_CHECK bool canvas_finish(struct canvas *canvas, struct error *error);

void canvas_set_colour(struct canvas *canvas, uint32_t colour);
void canvas_fill(struct canvas *canvas, struct box box, uint32_t colour);

/* Strokes and ends the current path. */
void canvas_stroke(struct canvas *canvas, double width, uint32_t colour);

/* A thin line just outside the box. */
void canvas_frame(struct canvas *canvas, struct box box, uint32_t colour);

/* A triangle on a horizontal base around x. It points down if `rise` is negative. */
void canvas_triangle(struct canvas *canvas, double x, double y, double width, double rise, uint32_t colour);

/* Fills a box of whole pixels with 0xRRGGBB colours, which `paint` gives for each line from the top. */
void canvas_raster(struct canvas *canvas, struct box box,
                   void (*paint)(void *context, uint32_t *line, size_t y, size_t width), void *context);

/* Any bytes may be given as text: what cannot be shown becomes '?'. */
double canvas_text_width(struct canvas *canvas, struct font font, const char *text);

enum anchor { ANCHOR_LEFT, ANCHOR_MIDDLE, ANCHOR_RIGHT };

/* One line, with the middle of its digits at y. One wider than `room` loses its middle. Returns its width. */
double canvas_text(struct canvas *canvas, struct font font, double x, double y, enum anchor anchor,
                   double room, const char *text);

/* Breaks a text into at most `most` lines, at blanks where it can. All but the last fit `room`. */
void canvas_wrap(struct canvas *canvas, struct font font, double room, size_t most, const char *text,
                 struct texts *lines);

#endif
