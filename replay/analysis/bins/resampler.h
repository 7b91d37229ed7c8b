/*
 * A lane's samples at a coarser time, for traces and tables. Time is cut into equal intervals, and a sample
 * that crosses a boundary is shared out by time, so energies, means and counts add up as the samples' do.
 */
#ifndef EARVIZ_RESAMPLER_H
#define EARVIZ_RESAMPLER_H

#include "replay/model/cursor.h"

/* One slot within one interval. A value that is absent, NaN or infinite adds nothing. */
struct resampled_value {
    double integral_ms; /* of the value over time. Over present_ms it is the mean; of a power, it is mJ */
    double present_ms;  /* how long there was a value */
    double total;       /* of a count; 0 for other metrics */
};

/* An interval that has data. */
struct resampled {
    int64_t begin_ms, end_ms;             /* its first and last instant with data */
    int64_t covered_ms;                   /* how much of that time samples cover; never 0 */
    const struct resampled_value *values; /* one for each slot; they last until the next call */
};

/* Boundaries lie at `origin_ms`, which no sample precedes, and every `every_ms` after it. */
struct resampler *resampler_open(const uint16_t *slots, size_t count, int64_t origin_ms, int64_t every_ms);
void resampler_close(struct resampler *resampler);

/*
 * Gives it the lane's next block, with a column for each slot, or NULL after the last. Then call
 * resampler_next until that returns NULL; the block must last as long.
 */
void resampler_feed(struct resampler *resampler, const struct sample_block *block,
                    const double *const *columns);

/* The next interval that is complete, or NULL if that takes another block. */
const struct resampled *resampler_next(struct resampler *resampler);

/* In place of those two: reads blocks from a CURSOR_COLUMNS cursor over the same slots. NULL at its end. */
const struct resampled *resampler_read(struct resampler *resampler, struct cursor *cursor);

/* How many intervals a stretch of time reaches into. */
static inline uint64_t resampler_interval_count(int64_t origin_ms, int64_t every_ms, int64_t from_ms,
                                                int64_t to_ms)
{
    return (uint64_t)((to_ms - origin_ms + every_ms - 1) / every_ms - (from_ms - origin_ms) / every_ms);
}

#endif
