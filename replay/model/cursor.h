/*
 * A lane's samples in time order, each with the time it covers. Cursors of an open view may run in any
 * number of threads.
 *
 * The interval rule: a sample covers the time back to the previous one, the first back to the lane's start.
 * The usual distance is the median of the last five. If the distance is too long for the lane's
 * interval_rule, and neither the recorded window nor the cycle count shows that it was measured throughout,
 * the sample covers one usual distance and the rest is a gap. Shorter holes are bridged.
 */
#ifndef EARVIZ_CURSOR_H
#define EARVIZ_CURSOR_H

#include "replay/model/lane.h"

struct sample {
    int64_t time_ms; /* when it was reported */
    int64_t begin_ms,
        end_ms; /* the time it covers, cut to the window. They are equal for a second sample of one instant */
    int64_t length_ms;         /* the same before it was cut, by which counts can be shared out */
    int64_t gap_ms;            /* the time without data just before begin_ms, cut to the window */
    int64_t bridged_ms;        /* how much of the covered time was a hole */
    const union value *values; /* one for each slot asked for; they last until the next call */
    const bool *present;
};

enum cursor_values {
    CURSOR_REAL,    /* values[i].real whatever the metric's type, and NaN where absent */
    CURSOR_EXACT,   /* each in its metric's own type, and zero bits where absent */
    CURSOR_COLUMNS, /* as CURSOR_REAL, but for cursor_next_block */
};

enum { SAMPLE_BLOCK_ROWS = COLUMN_READ_MAX };

/* Samples that follow each other, as columns. The times are those of struct sample. */
struct sample_block {
    size_t rows;
    int64_t time_ms[SAMPLE_BLOCK_ROWS], length_ms[SAMPLE_BLOCK_ROWS];
    int64_t begin_ms[SAMPLE_BLOCK_ROWS], end_ms[SAMPLE_BLOCK_ROWS];
    int64_t gap_ms[SAMPLE_BLOCK_ROWS], bridged_ms[SAMPLE_BLOCK_ROWS];
    const double *columns; /* that of slot i starts at i * SAMPLE_BLOCK_ROWS; they last until the next call */
};

/* The samples that reach into the selected window. Only the slots asked for, none of them text, are decoded.
 */
struct cursor *cursor_open(const struct lane *lane, const uint16_t *slots, size_t count,
                           enum cursor_values values);

/* The same for any window. Blocks outside it are not read, beyond the few samples that the rule looks back.
 */
struct cursor *cursor_open_window(const struct lane *lane, const uint16_t *slots, size_t count,
                                  enum cursor_values values, int64_t from_ms, int64_t to_ms);

/* The next sample, or NULL at the end. */
const struct sample *cursor_next(struct cursor *cursor);

/* The next samples. False at the end. */
bool cursor_next_block(struct cursor *cursor, struct sample_block *block);
void cursor_close(struct cursor *cursor);

/* How much the first sample covers in a lane whose start is unknown. */
int64_t cursor_first_distance_ms(const struct lane *lane);

#endif
