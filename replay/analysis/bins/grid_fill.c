/* A chunk of nodes finishes the bands that lie within it. Its shares of the others are added up afterwards.
 */
#include "replay/analysis/bins/grid_fill.h"

#include "replay/analysis/bins/row_source.h"

#include "common/vector.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { OCTAVES = 256 };

/* Values are outliers if this many octaves below them are empty, and they are no more than these shares. */
enum { OUTLIER_EMPTY_OCTAVES = 2, OUTLIER_LEAST_ALLOWED = 2 };
static const double OUTLIER_SAMPLE_SHARE = 0.01, OUTLIER_TIME_SHARE = 0.2;

struct cell_sum {
    double area, weight_ms;
    float min, max;
};

static const struct cell_sum EMPTY_SUM = {0, 0, INFINITY, -INFINITY};

/* How the sizes of a grid's values are spread over the powers of two. */
struct histogram {
    uint64_t samples;
    struct {
        uint64_t runs; /* of equal values, which are no more than the samples */
        double weight_ms;
    } octaves[OCTAVES];
};

/* What one chunk gives to one grid. */
struct grid_share {
    size_t first_row;         /* of the chunk; set with the sums, at its first node that has rows */
    size_t node_row, end_row; /* of the current node */
    struct cell_sum *node;    /* its rows, one after another; empty between nodes */
    size_t node_room;         /* in rows */
    struct cell_sum *strip;
    struct cell_sum *head; /* of a band that began in an earlier chunk and ends in this one, or NULL */
    struct cell_sum *open; /* of the band that is being filled, and that a later chunk may have to finish */
    struct histogram histogram;
    struct grid_omission impossible;
};

struct filling {
    struct grid *grids;
    size_t grid_count;
    struct grid_window window;
};

/* The part of a sample that lies in one column. */
struct piece {
    uint16_t sample;
    uint16_t in_column; /* of the first of a column: how many pieces that has */
    uint32_t column;
    double weight;
};

struct lane_row {
    struct row_source source;
    size_t index;
    struct cell_sum *sums;
    struct grid_share *share;
};

/* A lane that is being binned. */
struct lane_binner {
    struct grid_window window;
    uint32_t column;      /* that the samples have reached */
    struct piece *pieces; /* of the current block */
    ARRAY(struct lane_row) rows;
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
    if (!isnan(value))
        sum_merge(sum, &(struct cell_sum){value * weight_ms, weight_ms, (float)value, (float)value});
}

static struct grid_cell sum_cell(const struct cell_sum *sum)
{
    if (sum->min > sum->max)
        return (struct grid_cell){{NAN, NAN, NAN}};
    float mean = (float)(sum->area / sum->weight_ms);
    /* Rounding must not take the mean of equal values away from them. */
    return (struct grid_cell){{MIN_OF(MAX_OF(mean, sum->min), sum->max), sum->min, sum->max}};
}

struct grid_cell grid_merge_cells(const struct grid *grid, size_t first, size_t count)
{
    struct cell_sum sum = EMPTY_SUM;
    for (size_t i = first; i < first + count; i++) {
        const float *value = grid->cells[i].value;
        double weight = grid->weights[i];
        if (!isnan(value[AGGREGATE_MEAN]))
            sum_merge(&sum, &(struct cell_sum){value[AGGREGATE_MEAN] * weight, weight, value[AGGREGATE_MIN],
                                               value[AGGREGATE_MAX]});
    }
    return sum_cell(&sum);
}

double grid_rows_with_data(const struct grid *grid, size_t first, size_t count)
{
    double weight = 0;
    for (size_t i = first; i < first + count; i++)
        weight += grid->weights[i];
    /* As cut_samples counts time, a column is as wide as the window is long. */
    return weight / (double)count / (double)(grid->window.to_ms - grid->window.from_ms);
}

static void begin_node(void *context, void *part, size_t node_index)
{
    const struct filling *filling = context;
    size_t columns = filling->window.columns;
    for (size_t i = 0; i < filling->grid_count; i++) {
        const struct grid *grid = &filling->grids[i];
        struct grid_share *share = (struct grid_share *)part + i;
        share->node_row = MAX_OF(grid_node_start(grid, node_index), grid->first_row);
        share->end_row = MIN_OF(grid_node_start(grid, node_index + 1), grid->end_row);
        if (share->node_row >= share->end_row)
            continue;
        if (share->end_row - share->node_row > share->node_room) {
            share->node_room = share->end_row - share->node_row;
            free(share->node);
            share->node = create_sums(share->node_room * columns);
        }
        if (!share->strip) {
            share->first_row = share->node_row;
            share->strip = create_sums(columns);
            share->open = create_sums(columns);
        }
    }
}

static void *begin_lane(void *context, void *part, struct lane *const *lane, struct slotset *wanted)
{
    const struct filling *filling = context;
    const struct track_place *place = grid_tracks_find(filling->grids->tracks, lane, filling->window);
    struct lane_binner binner = {.window = filling->window};
    for (size_t i = 0; place && i < filling->grid_count; i++) {
        const struct grid_row *rows = filling->grids[i].rows;
        struct grid_share *share = (struct grid_share *)part + i;
        for (size_t row = share->node_row; row < share->end_row; row++) {
            if (rows[row].track != place->track)
                continue;
            struct cell_sum *sums = share->node + (row - share->node_row) * binner.window.columns;
            *ARRAY_PUSH(&binner.rows) =
                (struct lane_row){row_source_open(&filling->grids[i], row, *lane, wanted), row, sums, share};
        }
    }
    if (binner.rows.count == 0)
        return NULL;
    binner.pieces = memory_resize(NULL, SAMPLE_BLOCK_ROWS + binner.window.columns, sizeof *binner.pieces);
    return memcpy(memory_zeroed(1, sizeof binner), &binner, sizeof binner);
}

/* Times are multiplied by the number of columns, so that the edges between columns are exact. */
static size_t cut_samples(struct lane_binner *binner, const struct sample_block *samples, size_t first)
{
    const struct grid_window window = binner->window;
    const double columns = (double)window.columns;
    const double width = (double)(window.to_ms - window.from_ms);
    struct piece *piece = binner->pieces;
    struct piece *leading = piece; /* the first of the current column */
    uint32_t column = binner->column;
    double edge = column + 1 < window.columns ? (double)(column + 1) * width : INFINITY;
    for (size_t row = first; row < samples->rows; row++) {
        double at = (double)MAX_OF(samples->begin_ms[row] - window.from_ms, 0) * columns;
        double end = (double)(samples->end_ms[row] - window.from_ms) * columns;
        while (at < end) {
            for (; at >= edge; leading = piece)
                edge = ++column + 1 < window.columns ? (double)(column + 1) * width : INFINITY;
            *piece++ = (struct piece){(uint16_t)row, 0, column, MIN_OF(end, edge) - at};
            leading->in_column = (uint16_t)(piece - leading);
            at = edge;
        }
    }
    binner->column = column;
    return (size_t)(piece - binner->pieces);
}

static void merge_omission(struct grid_omission *all, const struct grid_omission *more)
{
    uint64_t count = all->count + more->count;
    if (more->count > 0 && (all->count == 0 || more->time_ms < all->time_ms))
        *all = *more;
    all->count = count;
}

static void count_impossible(const struct lane_row *row, const struct lane_block *block, size_t first)
{
    for (size_t at = first; at < block->samples.rows; at++) {
        double recorded = row_source_impossible(&row->source, block, at);
        if (!isnan(recorded))
            merge_omission(&row->share->impossible,
                           &(struct grid_omission){1, recorded, row->index, block->samples.end_ms[at]});
    }
}

static void add_row(const struct lane_row *row, const double *values, const struct piece *piece,
                    const struct piece *end)
{
    while (piece < end) {
        uint32_t column = piece->column;
        struct cell_sum sum = row->sums[column];
        for (; piece < end && piece->column == column; piece++)
            sum_add(&sum, values[piece->sample], piece->weight);
        row->sums[column] = sum;
    }
}

/* Gives each sample a vector of its values in some rows. False if one is absent or too large for a cell. */
INLINED bool gather_rows(const double *const *values, size_t count, vector_real *samples)
{
    vector_real sizes = {0};
    size_t at = 0;
    for (; at + VECTOR_WIDTH <= count; at += VECTOR_WIDTH) {
        vector_real a = vector_load(values[0] + at);
        vector_real b = vector_load(values[1] + at);
        vector_real c = vector_load(values[2] + at);
        vector_real d = vector_load(values[3] + at);
        vector_transpose(a, b, c, d, samples + at);
        sizes += (vector_sizes(a) + vector_sizes(b)) + (vector_sizes(c) + vector_sizes(d));
    }
    for (; at < count; at++) {
        samples[at] = (vector_real){values[0][at], values[1][at], values[2][at], values[3][at]};
        sizes += vector_sizes(samples[at]);
    }
    return vector_sum(sizes) <= FLT_MAX;
}

/* As add_row, for up to a vector of rows side by side. */
INLINED void add_rows(const struct lane_row *rows, size_t count, const vector_real *samples,
                      const struct piece *piece, const struct piece *end)
{
    struct cell_sum *sums[VECTOR_WIDTH];
    for (size_t i = 0; i < VECTOR_WIDTH; i++)
        sums[i] = rows[i < count ? i : 0].sums;
    while (piece < end) {
        uint32_t column = piece->column;
        vector_real areas = {0};
        vector_real least = vector_of(INFINITY);
        vector_real most = vector_of(-INFINITY);
        double weight = 0;
        for (const struct piece *last = piece + piece->in_column; piece < last; piece++) {
            vector_real values = samples[piece->sample];
            areas += values * piece->weight;
            least = vector_min(least, values);
            most = vector_max(most, values);
            weight += piece->weight;
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < VECTOR_WIDTH; i++)
            if (i < count)
                sum_merge(&sums[i][column],
                          &(struct cell_sum){areas[i], weight, (float)least[i], (float)most[i]});
    }
}

VECTORISED static void add_block(void *state, const struct lane_block *block)
{
    struct lane_binner *binner = state;
    size_t first = lane_block_first_row(block, binner->window.from_ms);
    const struct piece *end = binner->pieces + cut_samples(binner, &block->samples, first);
    const struct lane_row *rows = binner->rows.items;
    for (size_t at = 0; at < binner->rows.count; at += VECTOR_WIDTH) {
        size_t count = MIN_OF(binner->rows.count - at, (size_t)VECTOR_WIDTH);
        double room[VECTOR_WIDTH][SAMPLE_BLOCK_ROWS];
        const double *values[VECTOR_WIDTH];
        for (size_t i = 0; i < count; i++) {
            values[i] = row_source_values(&rows[at + i].source, block, room[i]);
            rows[at + i].share->histogram.samples += block->samples.rows - first;
            if (block->impossible_rows)
                count_impossible(&rows[at + i], block, first);
        }
        for (size_t i = count; i < VECTOR_WIDTH; i++)
            values[i] = values[0];
        vector_real samples[SAMPLE_BLOCK_ROWS];
        if (gather_rows(values, block->samples.rows, samples))
            add_rows(rows + at, count, samples, binner->pieces, end);
        else
            for (size_t i = 0; i < count; i++)
                add_row(&rows[at + i], values[i], binner->pieces, end);
    }
}

static void end_lane(void *state)
{
    struct lane_binner *binner = state;
    free(binner->pieces);
    free(binner->rows.items);
    free(binner);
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
        if (grid->weights)
            grid->weights[band * grid->window.columns + column] = (float)sums[column].weight_ms;
        sums[column] = EMPTY_SUM;
    }
}

static void add_to_histogram(struct histogram *histogram, const struct cell_sum *sums, size_t count)
{
    float previous = NAN;
    for (const struct cell_sum *sum = sums; sum < sums + count; sum++) {
        if (sum->min > sum->max)
            continue;
        float size = MAX_OF(sum->max, -sum->min);
        histogram->octaves[octave_of(size)].runs += size != previous;
        histogram->octaves[octave_of(size)].weight_ms += sum->weight_ms;
        previous = size;
    }
}

/* Moves a row of the current node to its band and the strip. */
static void fold_row(struct grid *grid, struct grid_share *share, size_t row)
{
    size_t columns = grid->window.columns;
    struct cell_sum *sums = share->node + (row - share->node_row) * columns;
    struct cell_sum *open = share->open;
    struct cell_sum *strip = share->strip;
    add_to_histogram(&share->histogram, sums, columns);
    for (size_t column = 0; column < columns; column++) {
        const struct cell_sum sum = sums[column];
        sums[column] = EMPTY_SUM;
        sum_merge(&open[column], &sum);
        sum_merge(&strip[column], &sum);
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

static void end_node(void *context, void *part)
{
    const struct filling *filling = context;
    for (size_t i = 0; i < filling->grid_count; i++) {
        struct grid_share *share = (struct grid_share *)part + i;
        for (size_t row = share->node_row; row < share->end_row; row++)
            fold_row(&filling->grids[i], share, row);
    }
}

/* Looks for the lowest stretch of empty octaves that has only a few values above it. */
static float find_outlier_limit(const struct histogram *histogram, const struct measure *measure)
{
    double all_ms = 0;
    for (unsigned octave = 0; octave < OCTAVES; octave++)
        all_ms += histogram->octaves[octave].weight_ms;
    double allowed_runs = fmax(OUTLIER_LEAST_ALLOWED, OUTLIER_SAMPLE_SHARE * (double)histogram->samples);
    double expected = measure->has_range ? fmax(measure->range_max, -measure->range_min) : 0;
    double runs = 0;
    double above_ms = 0;
    float limit = FLT_MAX;
    /* The last octave is that of infinity. The first holds the zeros, which are no measure of size. */
    for (unsigned octave = OCTAVES - 2, above = 0; octave > 0; octave--) {
        if (histogram->octaves[octave].runs == 0)
            continue;
        if (above > octave + OUTLIER_EMPTY_OCTAVES) {
            float least_above = ldexpf(1, (int)above - FLT_MAX_EXP + 1);
            if (least_above > 2 * expected)
                limit = least_above / 2;
        }
        runs += (double)histogram->octaves[octave].runs;
        above_ms += histogram->octaves[octave].weight_ms;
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
static void gather(const struct filling *filling, size_t index, struct grid_share *shares, size_t chunks)
{
    struct grid *grid = &filling->grids[index];
    size_t columns = grid->window.columns;
    struct cell_sum *strip = create_sums(columns);
    struct cell_sum *band = create_sums(columns);
    struct histogram histogram = {0};
    grid->impossible = (struct grid_omission){0};
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        struct grid_share *share = &shares[chunk * filling->grid_count + index];
        if (!share->strip)
            continue;
        free(share->node);
        if (share->head) {
            merge_sums(band, share->head, columns);
            finish_band(grid, grid_row_band(grid, share->first_row), band);
        }
        merge_sums(band, share->open, columns);
        merge_sums(strip, share->strip, columns);
        merge_omission(&grid->impossible, &share->impossible);
        histogram.samples += share->histogram.samples;
        for (unsigned octave = 0; octave < OCTAVES; octave++) {
            histogram.octaves[octave].runs += share->histogram.octaves[octave].runs;
            histogram.octaves[octave].weight_ms += share->histogram.octaves[octave].weight_ms;
        }
    }
    struct cell_sum total = EMPTY_SUM;
    for (size_t column = 0; column < columns; column++) {
        grid->strip[column] = sum_cell(&strip[column]);
        sum_merge(&total, &strip[column]);
    }
    grid->total = sum_cell(&total);
    grid->sample_count = histogram.samples;
    grid->outlier_limit = find_outlier_limit(&histogram, &grid->measure);
    free(band);
    free(strip);
}

static void finish(void *context, void *parts, size_t count)
{
    struct filling *filling = context;
    for (size_t i = 0; i < filling->grid_count; i++)
        gather(filling, i, parts, count);
    free(filling);
}

void grid_add_to_pass(struct pass *pass, struct grid *grids, size_t count, struct grid_window window)
{
    if (count == 0)
        return;
    for (struct grid *grid = grids; grid < grids + count; grid++) {
        grid->window = window;
        grid->end_row = MIN_OF(grid->end_row, grid->row_count);
        grid->first_row = MIN_OF(grid->first_row, grid->end_row);
        grid->band_count = MIN_OF(grid->end_row - grid->first_row, MAX_OF(grid->most_bands, (size_t)1));
        grid->cells = memory_resize(grid->cells, grid->band_count * window.columns, sizeof *grid->cells);
        grid->strip = memory_resize(grid->strip, window.columns, sizeof *grid->strip);
        if (grid->keeps_weights)
            grid->weights = memory_resize(grid->weights, grid->band_count * window.columns, sizeof(float));
    }
    struct filling *filling = memory_zeroed(1, sizeof *filling);
    *filling = (struct filling){grids, count, window};
    *ARRAY_PUSH(&pass->consumers) = (struct consumer){.context = filling,
                                                      .part_bytes = count * sizeof(struct grid_share),
                                                      .begin_node = begin_node,
                                                      .begin_lane = begin_lane,
                                                      .add_block = add_block,
                                                      .end_lane = end_lane,
                                                      .end_node = end_node,
                                                      .finish = finish};
}

void grid_fill(struct grid *grids, size_t count, struct grid_window window, struct pass_settings settings)
{
    if (count == 0)
        return;
    struct pass pass = pass_of_job(grids->tracks->job, settings);
    pass.from_ms = window.from_ms;
    pass.to_ms = window.to_ms;
    grid_add_to_pass(&pass, grids, count, window);
    pass_run(&pass);
}
