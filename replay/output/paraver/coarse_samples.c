#include "replay/output/paraver/coarse_samples.h"

#include "replay/analysis/bins/resampler.h"

enum { MOST_HELD_BYTES = 48 << 20 };

/* An interval is a row of numbers: these, and then for each slot its mean and, if it is a count, its total.
 */
enum { ROW_BEGIN, ROW_END, ROW_VALUES };

/* The slots of a lane that are worth decoding, and the width of their row. */
struct row_layout {
    uint16_t slots[SLOT_COUNT];
    size_t count, width;
};

struct held_lane {
    union value *rows;
    size_t count;
};

struct coarse_samples {
    const struct job *job;
    struct slotset slots;
    int64_t origin_ms, every_ms;
    struct held_lane *held; /* by the lane's place in the job; NULL unless a pass gathers them */
};

struct coarse_samples *coarse_samples_create(const struct job *job, const struct slotset *slots,
                                             int64_t origin_ms, int64_t every_ms)
{
    struct coarse_samples *samples = memory_zeroed(1, sizeof *samples);
    *samples = (struct coarse_samples){job, *slots, origin_ms, every_ms, NULL};
    return samples;
}

void coarse_samples_destroy(struct coarse_samples *samples)
{
    if (!samples)
        return;
    for (size_t i = 0; samples->held && i < samples->job->group.lane_count; i++)
        free(samples->held[i].rows);
    free(samples->held);
    free(samples);
}

static bool is_count(unsigned slot)
{
    return catalogue_at(slot)->nature == NATURE_COUNT;
}

static void lay_out(struct row_layout *layout, const struct coarse_samples *samples, const struct lane *lane)
{
    struct slotset slots = lane->loops.nonzero;
    slotset_intersect(&slots, &samples->slots);
    layout->count = slotset_list(&slots, layout->slots);
    layout->width = ROW_VALUES;
    for (size_t i = 0; i < layout->count; i++)
        layout->width += 1U + is_count(layout->slots[i]);
}

/* Paraver has no value for "no data", so the gaps within an interval are joined at its start. */
static void fill_row(union value *row, const struct row_layout *layout, const struct resampled *interval)
{
    row[ROW_BEGIN].integer = interval->end_ms - interval->covered_ms;
    row[ROW_END].integer = interval->end_ms;
    row += ROW_VALUES;
    for (size_t i = 0; i < layout->count; i++) {
        row++->real = interval->values[i].integral_ms / (double)interval->covered_ms;
        if (is_count(layout->slots[i]))
            row++->real = interval->values[i].total;
    }
}

static uint64_t most_rows(const struct coarse_samples *samples, const struct lane *lane)
{
    return resampler_interval_count(samples->origin_ms, samples->every_ms, lane->from_ms, lane->to_ms);
}

struct lane_gatherer {
    struct held_lane *held;
    struct resampler *resampler;
    struct row_layout layout;
};

static void *begin_lane(void *context, void *part __attribute__((unused)), struct lane *const *lane,
                        struct slotset *wanted)
{
    const struct coarse_samples *samples = context;
    struct lane_gatherer *gatherer = memory_zeroed(1, sizeof *gatherer);
    struct row_layout *layout = &gatherer->layout;
    lay_out(layout, samples, *lane);
    for (size_t i = 0; i < layout->count; i++)
        slotset_add(wanted, layout->slots[i]);
    gatherer->resampler = resampler_open(layout->slots, layout->count, samples->origin_ms, samples->every_ms);
    gatherer->held = &samples->held[lane - samples->job->group.lanes];
    gatherer->held->rows = memory_zeroed(most_rows(samples, *lane) * layout->width, sizeof(union value));
    return gatherer;
}

static void keep_intervals(struct lane_gatherer *gatherer)
{
    struct held_lane *held = gatherer->held;
    for (const struct resampled *interval; (interval = resampler_next(gatherer->resampler));)
        fill_row(held->rows + held->count++ * gatherer->layout.width, &gatherer->layout, interval);
}

static void add_block(void *state, const struct lane_block *block)
{
    struct lane_gatherer *gatherer = state;
    const double *columns[SLOT_COUNT];
    for (size_t i = 0; i < gatherer->layout.count; i++)
        columns[i] = block->recorded[gatherer->layout.slots[i]];
    resampler_feed(gatherer->resampler, &block->samples, columns);
    keep_intervals(gatherer);
}

static void end_lane(void *state)
{
    struct lane_gatherer *gatherer = state;
    resampler_feed(gatherer->resampler, NULL, NULL);
    keep_intervals(gatherer);
    resampler_close(gatherer->resampler);
    free(gatherer);
}

void coarse_samples_add_to_pass(struct coarse_samples *samples, struct pass *pass)
{
    const struct group *group = &samples->job->group;
    uint64_t bytes = 0;
    for (size_t i = 0; i < group->lane_count; i++) {
        struct row_layout layout;
        lay_out(&layout, samples, group->lanes[i]);
        bytes += most_rows(samples, group->lanes[i]) * layout.width * sizeof(union value);
        if (bytes > MOST_HELD_BYTES)
            return;
    }
    samples->held = memory_zeroed(group->lane_count, sizeof *samples->held);
    *ARRAY_PUSH(&pass->consumers) = (struct consumer){
        .context = samples, .begin_lane = begin_lane, .add_block = add_block, .end_lane = end_lane};
}

struct coarse_cursor {
    struct row_layout layout;
    const struct held_lane *held;
    size_t next_row;
    struct cursor *blocks; /* these three serve where nothing is held */
    struct resampler *resampler;
    union value *row;

    size_t count;
    uint16_t *places; /* in a row, of each of a sample's values; 0 for one that is always 0 */
    struct sample sample;
    union value values[];
};

static void find_places(struct coarse_cursor *cursor, const uint16_t *slots)
{
    uint16_t of_slot[SLOT_COUNT] = {0};
    for (size_t i = 0, place = ROW_VALUES; i < cursor->layout.count; i++) {
        of_slot[cursor->layout.slots[i]] = (uint16_t)place;
        place += 1U + is_count(cursor->layout.slots[i]);
    }
    cursor->places = memory_zeroed(2 * cursor->count, sizeof *cursor->places);
    for (size_t i = 0; i < cursor->count; i++) {
        cursor->places[i] = of_slot[slots[i]];
        if (cursor->places[i] != 0 && is_count(slots[i]))
            cursor->places[cursor->count + i] = (uint16_t)(cursor->places[i] + 1);
    }
}

struct coarse_cursor *coarse_cursor_open(const struct coarse_samples *samples,
                                         const struct paraver_task *task, const uint16_t *slots, size_t count)
{
    struct coarse_cursor *cursor = memory_zeroed(1, sizeof *cursor + 2 * count * sizeof(union value));
    struct row_layout *layout = &cursor->layout;
    lay_out(layout, samples, task->lane);
    cursor->count = count;
    cursor->sample.values = cursor->values;
    find_places(cursor, slots);
    if (samples->held) {
        cursor->held = &samples->held[task->place];
        return cursor;
    }
    cursor->blocks = cursor_open_window(task->lane, layout->slots, layout->count, CURSOR_COLUMNS,
                                        task->from_ms, task->to_ms);
    cursor->resampler = resampler_open(layout->slots, layout->count, samples->origin_ms, samples->every_ms);
    cursor->row = memory_zeroed(layout->width, sizeof *cursor->row);
    return cursor;
}

static const union value *next_row(struct coarse_cursor *cursor)
{
    const struct held_lane *held = cursor->held;
    if (held)
        return cursor->next_row < held->count ? held->rows + cursor->next_row++ * cursor->layout.width : NULL;
    const struct resampled *interval = resampler_read(cursor->resampler, cursor->blocks);
    if (interval)
        fill_row(cursor->row, &cursor->layout, interval);
    return interval ? cursor->row : NULL;
}

const struct sample *coarse_cursor_next(struct coarse_cursor *cursor)
{
    const union value *row = next_row(cursor);
    if (!row)
        return NULL;
    cursor->sample.begin_ms = row[ROW_BEGIN].integer;
    cursor->sample.end_ms = row[ROW_END].integer;
    for (size_t i = 0; i < 2 * cursor->count; i++)
        if (cursor->places[i] != 0)
            cursor->values[i] = row[cursor->places[i]];
    return &cursor->sample;
}

void coarse_cursor_close(struct coarse_cursor *cursor)
{
    if (!cursor)
        return;
    cursor_close(cursor->blocks);
    resampler_close(cursor->resampler);
    free(cursor->row);
    free(cursor->places);
    free(cursor);
}
