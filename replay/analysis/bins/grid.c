/*
 * Filling grids. The tracks are cut into chunks whose number does not depend on the threads. A chunk finishes
 * the bands that lie within it and hands back its share of the others, which are added in order afterwards.
 */
#include "replay/analysis/bins/grid.h"

#include "replay/base/os/parallel.h"
#include "replay/model/cursor.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { MOST_CHUNKS = 16, OCTAVES = 256 };

/* Values are wild if this many octaves below them are empty, and they are no more than these shares. */
enum { OUTLIER_EMPTY_OCTAVES = 2, OUTLIER_LEAST_ALLOWED = 2 };
static const double OUTLIER_SAMPLE_SHARE = 0.01, OUTLIER_TIME_SHARE = 0.2;

struct cell_sum {
    double area, weight_ms;
    float min, max;
};

static const struct cell_sum EMPTY_SUM = {0, 0, INFINITY, -INFINITY};

/* How the sizes of a grid's values are spread over the powers of two. */
struct census {
    uint64_t samples;
    struct {
        uint64_t runs; /* of equal values, which are no more than the samples */
        double weight_ms;
    } octaves[OCTAVES];
};

/* What one chunk gives to one grid. */
struct grid_share {
    size_t first_row, end_row;
    struct cell_sum *strip;
    struct cell_sum *head; /* of a band that began in an earlier chunk and ends in this one, or NULL */
    struct cell_sum *open; /* of the band that is being filled, and that a later chunk may have to finish */
    struct census census;
};

struct filling {
    struct grid *grids;
    size_t grid_count, first_track, track_count, chunk_count;
    struct grid_window window;
    struct grid_share *shares; /* chunk after chunk, grid_count each */
    struct reporter *reporter;
    atomic_size_t tracks_done;
};

static struct cell_sum *create_sums(size_t count)
{
    struct cell_sum *sums = memory_resize(NULL, count, sizeof *sums);
    for (size_t i = 0; i < count; i++)
        sums[i] = EMPTY_SUM;
    return sums;
}

static inline void sum_merge(struct cell_sum *sum, const struct cell_sum *other)
{
    sum->area += other->area;
    sum->weight_ms += other->weight_ms;
    sum->min = MIN_OF(sum->min, other->min);
    sum->max = MAX_OF(sum->max, other->max);
}

static inline void sum_add(struct cell_sum *sum, double value, double weight_ms)
{
    if (__builtin_expect(fabs(value) <= FLT_MAX, 1))
        sum_merge(sum, &(struct cell_sum){value * weight_ms, weight_ms, (float)value, (float)value});
    else if (!isnan(value))
        sum_merge(sum, &(struct cell_sum){0, 0, value > 0 ? INFINITY : -INFINITY,
                                          value > 0 ? INFINITY : -INFINITY});
}

static struct grid_cell sum_cell(const struct cell_sum *sum)
{
    if (sum->min > sum->max)
        return (struct grid_cell){{NAN, NAN, NAN}};
    float mean = sum->weight_ms > 0 ? (float)(sum->area / sum->weight_ms) : sum->max;
    /* Rounding must not take the mean of equal values away from them. */
    return (struct grid_cell){{MIN_OF(MAX_OF(mean, sum->min), sum->max), sum->min, sum->max}};
}

size_t grid_band_start(const struct grid *grid, size_t band)
{
    size_t rows = grid->end_row - grid->first_row;
    return grid->first_row + (band == 0 ? 0 : (band * rows + grid->band_count - 1) / grid->band_count);
}

size_t grid_row_band(const struct grid *grid, size_t row)
{
    return (row - grid->first_row) * grid->band_count / (grid->end_row - grid->first_row);
}

/*
 * Adds a lane to `sums`, which hold `count` slots for each column, and returns the number of its samples.
 * Times are multiplied by the number of columns, so that the edges between columns are exact.
 */
static uint64_t bin_lane(const struct lane *lane, const uint16_t *slots, size_t count,
                         const struct grid_window *window, struct cell_sum *sums)
{
    int64_t from_ms = MAX_OF(window->from_ms, lane->from_ms);
    int64_t to_ms = MIN_OF(window->to_ms, lane->to_ms);
    if (from_ms >= to_ms)
        return 0;
    const double columns = (double)window->columns;
    const double width = (double)(window->to_ms - window->from_ms);
    const struct cell_sum *last = sums + (window->columns - 1) * count;
    double edge = width;
    uint64_t samples = 0;
    struct cursor *cursor = cursor_open_window(lane, slots, count, CURSOR_REAL, from_ms, to_ms);
    for (const struct sample *sample; (sample = cursor_next(cursor)); samples++) {
        double at = (double)(sample->begin_ms - window->from_ms) * columns;
        double end = (double)(sample->end_ms - window->from_ms) * columns;
        while (at < end) {
            while (at >= edge && sums < last) {
                edge += width;
                sums += count;
            }
            double until = sums < last ? MIN_OF(end, edge) : end;
            for (size_t i = 0; i < count; i++)
                sum_add(&sums[i], sample->values[i].real, until - at);
            at = until;
        }
    }
    cursor_close(cursor);
    return samples;
}

static unsigned octave_of(float size)
{
    uint32_t bits;
    memcpy(&bits, &size, sizeof bits);
    return bits >> 23 & (OCTAVES - 1);
}

static void finish_band(struct grid *grid, size_t band, struct cell_sum *sums)
{
    for (size_t column = 0; column < grid->window.columns; column++) {
        grid->cells[band * grid->window.columns + column] = sum_cell(&sums[column]);
        sums[column] = EMPTY_SUM;
    }
}

/* Moves one row, which is every `stride`th of `sums`, into its band and the strip. */
static void fold_row(struct grid *grid, struct grid_share *share, size_t row, struct cell_sum *sums,
                     size_t stride)
{
    float previous = NAN;
    for (size_t column = 0; column < grid->window.columns; column++, sums += stride) {
        if (sums->min > sums->max)
            continue;
        sum_merge(&share->open[column], sums);
        sum_merge(&share->strip[column], sums);
        float size = MAX_OF(sums->max, -sums->min);
        share->census.octaves[octave_of(size)].runs += size != previous;
        share->census.octaves[octave_of(size)].weight_ms += sums->weight_ms;
        previous = size;
        *sums = EMPTY_SUM;
    }
    size_t band = grid_row_band(grid, row);
    if (row + 1 < grid_band_start(grid, band + 1))
        return;
    if (grid_band_start(grid, band) >= share->first_row) {
        finish_band(grid, band, share->open);
    } else {
        share->head = share->open;
        share->open = create_sums(grid->window.columns);
    }
}

/* The end of the chosen rows of a track that start at `row`. */
static size_t track_end(const struct grid *grid, size_t row, size_t track)
{
    while (row < grid->end_row && grid->rows[row].track <= track)
        row++;
    return row;
}

static void bin_track(struct filling *filling, struct grid_share *shares, size_t index, uint16_t *slots,
                      struct cell_sum *sums)
{
    size_t count = 0;
    for (size_t i = 0; i < filling->grid_count; i++) {
        const struct grid *grid = &filling->grids[i];
        for (size_t row = shares[i].end_row, end = track_end(grid, row, index); row < end; row++)
            slots[count++] = grid->rows[row].slot;
    }
    const struct grid_track *track = &filling->grids->tracks->items[index];
    uint64_t samples = 0;
    for (size_t i = 0; i < track->lane_count && count > 0; i++)
        samples += bin_lane(track->lanes[i], slots, count, &filling->window, sums);
    for (size_t i = 0; i < filling->grid_count; i++) {
        struct grid_share *share = &shares[i];
        for (size_t end = track_end(&filling->grids[i], share->end_row, index); share->end_row < end;) {
            fold_row(&filling->grids[i], share, share->end_row++, sums++, count);
            share->census.samples += samples;
        }
    }
}

static void fill_chunk(void *context, size_t chunk)
{
    struct filling *filling = context;
    struct grid_share *shares = filling->shares + chunk * filling->grid_count;
    size_t first = filling->first_track + chunk * filling->track_count / filling->chunk_count;
    size_t end = filling->first_track + (chunk + 1) * filling->track_count / filling->chunk_count;
    size_t most_slots = 0;
    for (size_t i = 0; i < filling->grid_count; i++) {
        const struct grid *grid = &filling->grids[i];
        shares[i].first_row = first == 0 ? grid->first_row : track_end(grid, grid->first_row, first - 1);
        shares[i].end_row = shares[i].first_row;
        shares[i].strip = create_sums(filling->window.columns);
        shares[i].open = create_sums(filling->window.columns);
        most_slots += grid->measure.count;
    }
    uint16_t *slots = memory_zeroed(most_slots, sizeof *slots);
    struct cell_sum *sums = create_sums(most_slots * filling->window.columns);
    for (size_t track = first; track < end; track++) {
        bin_track(filling, shares, track, slots, sums);
        reporter_progress(filling->reporter, "binning samples",
                          atomic_fetch_add(&filling->tracks_done, 1) + 1, filling->track_count);
    }
    free(sums);
    free(slots);
}

/* Looks for the lowest stretch of empty octaves that has only a few values above it. */
static float find_outlier_limit(const struct census *census, const struct measure *measure)
{
    double all_ms = 0;
    for (unsigned octave = 0; octave < OCTAVES; octave++)
        all_ms += census->octaves[octave].weight_ms;
    double allowed_runs = fmax(OUTLIER_LEAST_ALLOWED, OUTLIER_SAMPLE_SHARE * (double)census->samples);
    double expected = measure->has_range ? fmax(measure->range_max, -measure->range_min) : 0;
    double runs = 0;
    double above_ms = 0;
    float limit = FLT_MAX;
    /* The last octave holds the infinities, and the first the zeros, which are no measure of size. */
    for (unsigned octave = OCTAVES - 2, above = 0; octave > 0; octave--) {
        if (census->octaves[octave].runs == 0)
            continue;
        if (above > octave + OUTLIER_EMPTY_OCTAVES) {
            float least_above = ldexpf(1, (int)above - FLT_MAX_EXP + 1);
            if (least_above > 2 * expected)
                limit = least_above / 2;
        }
        runs += (double)census->octaves[octave].runs;
        above_ms += census->octaves[octave].weight_ms;
        if (runs > allowed_runs || above_ms > OUTLIER_TIME_SHARE * all_ms)
            break;
        above = octave;
    }
    return limit;
}

static void merge_sums(struct cell_sum *sums, struct cell_sum *others, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sum_merge(&sums[i], &others[i]);
    free(others);
}

/* Adds up the chunks' shares of one grid, and frees them. */
static void gather(const struct filling *filling, size_t index)
{
    struct grid *grid = &filling->grids[index];
    size_t columns = grid->window.columns;
    struct cell_sum *strip = create_sums(columns);
    struct cell_sum *band = create_sums(columns);
    struct census census = {0};
    for (size_t chunk = 0; chunk < filling->chunk_count; chunk++) {
        struct grid_share *share = &filling->shares[chunk * filling->grid_count + index];
        if (share->head) {
            merge_sums(band, share->head, columns);
            finish_band(grid, grid_row_band(grid, share->first_row), band);
        }
        merge_sums(band, share->open, columns);
        merge_sums(strip, share->strip, columns);
        census.samples += share->census.samples;
        for (unsigned octave = 0; octave < OCTAVES; octave++) {
            census.octaves[octave].runs += share->census.octaves[octave].runs;
            census.octaves[octave].weight_ms += share->census.octaves[octave].weight_ms;
        }
    }
    struct cell_sum total = EMPTY_SUM;
    for (size_t column = 0; column < columns; column++) {
        grid->strip[column] = sum_cell(&strip[column]);
        sum_merge(&total, &strip[column]);
    }
    grid->total = sum_cell(&total);
    grid->sample_count = census.samples;
    grid->outlier_limit = find_outlier_limit(&census, &grid->measure);
    free(band);
    free(strip);
}

void grid_fill(struct grid *grids, size_t count, struct grid_window window, unsigned threads,
               struct reporter *reporter)
{
    size_t first_track = SIZE_MAX;
    size_t end_track = 0;
    for (struct grid *grid = grids; grid < grids + count; grid++) {
        grid->window = window;
        grid->end_row = MIN_OF(grid->end_row, grid->row_count);
        grid->first_row = MIN_OF(grid->first_row, grid->end_row);
        grid->band_count = MIN_OF(grid->end_row - grid->first_row, MAX_OF(grid->most_bands, (size_t)1));
        grid->cells = memory_resize(grid->cells, grid->band_count * window.columns, sizeof *grid->cells);
        grid->strip = memory_resize(grid->strip, window.columns, sizeof *grid->strip);
        if (grid->band_count > 0) {
            first_track = MIN_OF(first_track, grid->rows[grid->first_row].track);
            end_track = MAX_OF(end_track, grid->rows[grid->end_row - 1].track + 1);
        }
    }
    struct filling filling = {.grids = grids,
                              .grid_count = count,
                              .first_track = first_track,
                              .track_count = end_track > 0 ? end_track - first_track : 0,
                              .window = window,
                              .reporter = reporter};
    filling.chunk_count = MIN_OF(filling.track_count, (size_t)MOST_CHUNKS);
    filling.shares = memory_zeroed(filling.chunk_count * count, sizeof *filling.shares);
    parallel_for(threads, filling.chunk_count, fill_chunk, &filling);
    for (size_t i = 0; i < count; i++)
        gather(&filling, i);
    free(filling.shares);
}

void grid_extend_range(const struct grid *grid, enum aggregate aggregate, double *min, double *max)
{
    float low = INFINITY;
    float high = -INFINITY;
    for (size_t i = 0; i < grid->band_count * grid->window.columns; i++) {
        float value = grid->cells[i].value[aggregate];
        if (!isnan(value) && !grid_is_outlier(grid, grid->cells[i])) {
            low = MIN_OF(low, value);
            high = MAX_OF(high, value);
        }
    }
    if (low <= high) {
        *min = fmin(*min, low);
        *max = fmax(*max, high);
    }
}
