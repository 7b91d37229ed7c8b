/* Labelled, wrapped lines for a terminal or a pipe. Users' text needs no escaping. */
#ifndef EARVIZ_TEXT_LINES_H
#define EARVIZ_TEXT_LINES_H

#include "replay/base/text.h"

#include <stdio.h>

/* Labels take this many columns. */
enum { TEXT_LINES_MARGIN = 12 };

enum tone { TONE_PLAIN, TONE_STRONG, TONE_FAINT, TONE_GOOD, TONE_BAD, TONE_GRAPH };

struct text_lines {
    FILE *stream;
    size_t width;
    bool colour, unicode, terminal;
};

/* Colour needs a terminal and no NO_COLOR; anything beyond ASCII needs a UTF-8 locale. */
struct text_lines text_lines_for(FILE *stream);

/* Writes text as it is, filled up with blanks to `columns`. */
void text_lines_put(const struct text_lines *lines, enum tone tone, size_t columns, const char *text);

/* A paragraph. It starts at the margin, unless the label is NULL. */
PRINTF_LIKE(4, 5)
void text_lines_say(const struct text_lines *lines, const char *label, enum tone tone, const char *format,
                    ...);

/* One character for each level from 0 to 1, and a blank for NaN. */
void text_lines_sparkline(const struct text_lines *lines, const double *levels, size_t count);

#endif
