#include "replay/analysis/bins/resampler.h"

#include "common/vector.h"

#include <math.h>

struct resampled_column {
    const double *values; /* in the current block */
    bool is_count;
};

struct resampler {
    int64_t origin_ms, every_ms;
    int64_t boundary_ms; /* where the open interval ends */
    struct resampled interval;
    bool handed_out, at_end;

    const struct sample_block *block;
    size_t row;                     /* the first that is not used up */
    struct sample_block *own_block; /* for resampler_read */

    size_t count;
    struct resampled_column *columns;
    struct resampled_value values[];
};

/* The rows of a block that reach into the open interval. */
struct row_weights {
    size_t first, count;
    int64_t sum_ms;
    double ms[SAMPLE_BLOCK_ROWS], shares[SAMPLE_BLOCK_ROWS];
};

struct resampler *resampler_open(const uint16_t *slots, size_t count, int64_t origin_ms, int64_t every_ms)
{
    struct resampler *resampler =
        memory_zeroed(1, sizeof *resampler + count * sizeof(struct resampled_value));
    resampler->origin_ms = resampler->boundary_ms = resampler->interval.end_ms = origin_ms;
    resampler->every_ms = every_ms;
    resampler->interval.values = resampler->values;
    resampler->count = count;
    resampler->columns = memory_zeroed(count, sizeof *resampler->columns);
    for (size_t i = 0; i < count; i++)
        resampler->columns[i].is_count = catalogue_at(slots[i])->nature == NATURE_COUNT;
    return resampler;
}

void resampler_close(struct resampler *resampler)
{
    if (!resampler)
        return;
    free(resampler->own_block);
    free(resampler->columns);
    free(resampler);
}

void resampler_feed(struct resampler *resampler, const struct sample_block *block,
                    const double *const *columns)
{
    resampler->block = block;
    resampler->row = 0;
    resampler->at_end = !block;
    for (size_t i = 0; block && i < resampler->count; i++)
        resampler->columns[i].values = columns[i];
}

INLINED void add_column(struct resampled_value *sum, const struct resampled_column *column,
                        const struct row_weights *rows)
{
    const double *values = column->values + rows->first;
    double integral_ms = vector_dot(values, rows->ms, rows->count);
    if (isfinite(integral_ms)) {
        sum->integral_ms += integral_ms;
        sum->present_ms += (double)rows->sum_ms;
        sum->total += column->is_count ? vector_dot(values, rows->shares, rows->count) : 0;
        return;
    }
    for (size_t i = 0; i < rows->count; i++) {
        if (!isfinite(values[i]))
            continue;
        sum->integral_ms += values[i] * rows->ms[i];
        sum->present_ms += rows->ms[i];
        sum->total += column->is_count ? values[i] * rows->shares[i] : 0;
    }
}

VECTORISED static void add_columns(struct resampler *resampler, const struct row_weights *rows)
{
    for (size_t i = 0; i < resampler->count && rows->count > 0; i++)
        add_column(&resampler->values[i], &resampler->columns[i], rows);
}

/* Takes rows into the open interval. True if one is left that belongs, at least in part, to a later one. */
static bool take_rows(struct resampler *resampler, struct row_weights *rows)
{
    const struct sample_block *block = resampler->block;
    struct resampled *interval = &resampler->interval;
    for (; resampler->row < block->rows; resampler->row++) {
        size_t row = resampler->row;
        int64_t begin_ms = MAX_OF(block->begin_ms[row], interval->end_ms);
        /* A second sample of one instant covers no time, and its counts join the first one's. */
        bool covers = block->end_ms[row] > begin_ms;
        if (covers && interval->covered_ms == 0) {
            interval->begin_ms = begin_ms;
            resampler->boundary_ms =
                begin_ms - (begin_ms - resampler->origin_ms) % resampler->every_ms + resampler->every_ms;
        }
        if (covers && begin_ms >= resampler->boundary_ms)
            return true;
        int64_t ms = covers ? MIN_OF(block->end_ms[row], resampler->boundary_ms) - begin_ms : 0;
        rows->ms[rows->count] = (double)ms;
        rows->shares[rows->count++] =
            ms == block->length_ms[row] ? 1 : (double)ms / (double)block->length_ms[row];
        rows->sum_ms += ms;
        interval->covered_ms += ms;
        if (covers)
            interval->end_ms = begin_ms + ms;
        if (covers && block->end_ms[row] > resampler->boundary_ms)
            return true;
    }
    return false;
}

const struct resampled *resampler_next(struct resampler *resampler)
{
    if (resampler->handed_out) {
        memset(resampler->values, 0, resampler->count * sizeof *resampler->values);
        resampler->interval.covered_ms = 0;
    }
    bool complete = resampler->at_end && resampler->interval.covered_ms > 0;
    if (resampler->block) {
        struct row_weights rows;
        rows.first = resampler->row;
        rows.count = 0;
        rows.sum_ms = 0;
        complete = take_rows(resampler, &rows);
        add_columns(resampler, &rows);
    }
    if (!complete)
        resampler->block = NULL;
    resampler->handed_out = complete;
    return complete ? &resampler->interval : NULL;
}

const struct resampled *resampler_read(struct resampler *resampler, struct cursor *cursor)
{
    if (!resampler->own_block)
        resampler->own_block = memory_zeroed(1, sizeof *resampler->own_block);
    struct sample_block *block = resampler->own_block;
    const struct resampled *interval;
    while (!(interval = resampler_next(resampler)) && !resampler->at_end) {
        bool more = cursor_next_block(cursor, block);
        const double *columns[SLOT_COUNT];
        for (size_t i = 0; more && i < resampler->count; i++)
            columns[i] = block->columns + i * SAMPLE_BLOCK_ROWS;
        resampler_feed(resampler, more ? block : NULL, columns);
    }
    return interval;
}
