/* Labelled, wrapped lines for a terminal or a pipe. Users' text needs no escaping. */
#ifndef EARVIZ_PROSE_H
#define EARVIZ_PROSE_H

#include "replay/base/text.h"

#include <stdio.h>

/* Labels take this many columns. */
enum { PROSE_MARGIN = 12 };

enum tone { TONE_PLAIN, TONE_STRONG, TONE_FAINT, TONE_GOOD, TONE_BAD, TONE_GRAPH };

struct prose {
    FILE *stream;
    size_t width;
    bool colour, unicode, terminal;
};

/* Colour needs a terminal and no NO_COLOR; anything beyond ASCII needs a UTF-8 locale. */
struct prose prose_for(FILE *stream);

/* Writes text as it is, filled up with blanks to `columns`. */
void prose_put(const struct prose *prose, enum tone tone, size_t columns, const char *text);

/* A paragraph. It starts at the margin, unless the label is NULL. */
PRINTF_LIKE(4, 5)
void prose_say(const struct prose *prose, const char *label, enum tone tone, const char *format, ...);

/* One character for each level from 0 to 1, and a blank for NaN. */
void prose_sparkline(const struct prose *prose, const double *levels, size_t count);

#endif
