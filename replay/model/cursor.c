#include "replay/model/cursor.h"

#include "replay/model/storage/scan.h"

#include <math.h>

enum { HISTORY = 5, EARL_PERIOD_MS = 10000 };

/* A distance of more than this many usual ones holds a hole. */
static const double HOLE_DISTANCES = 1.5;
/* A window or cycle count that explains this share of a distance shows that all of it was measured. */
static const double MEASURED_SHARE = 0.7;

/* The last few distances that are not 0, each with the cycles of the sample that ended it. */
struct history {
    double distances_ms[HISTORY], cycles[HISTORY];
    unsigned count, next;
};

struct cursor {
    const struct lane *lane;
    struct scan scan;
    size_t count; /* of the caller's slots, after which come the window and the cycles */
    bool exact, done;
    int64_t from_ms, to_ms, previous_ms;
    size_t first_block;
    bool at_first_sample;
    struct history history;
    struct history opening; /* the lane's first distances, which stand in until there is a history */
    bool opening_read;
    struct sample sample;
};

static inline void history_add(struct history *history, double distance_ms, double cycles)
{
    if (distance_ms <= 0)
        return;
    history->distances_ms[history->next] = distance_ms;
    history->cycles[history->next] = cycles;
    history->next = history->next + 1 == HISTORY ? 0 : history->next + 1;
    history->count += history->count < HISTORY;
}

/* The lower median, so that one long distance of two is not the usual one. */
static double median(const double *values, unsigned count)
{
    double sorted[HISTORY] = {0};
    for (unsigned i = 0; i < count; i++) {
        unsigned at = i;
        for (; at > 0 && sorted[at - 1] > values[i]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = values[i];
    }
    return sorted[count > 0 ? (count - 1) / 2 : 0];
}

/* Reads the lane's first distances. Returns the first sample's recorded window, or NaN. */
static double read_opening(const struct lane *lane, struct history *opening)
{
    static const uint16_t slots[] = {SLOT_WINDOW, SLOT_CYCLES};
    struct scan scan;
    scan_open(&scan, lane->store, lane->loops.blocks.items, lane->loops.blocks.count, slots, COUNT_OF(slots),
              BLOCK_REAL_ROWS);
    double window_ms = scan_next(&scan) ? scan.values[0].real * 1000 : NAN;
    for (int64_t previous_ms = scan.time_ms; opening->count < HISTORY && scan_next(&scan);
         previous_ms = scan.time_ms)
        history_add(opening, (double)(scan.time_ms - previous_ms), scan.values[1].real);
    scan_close(&scan);
    return window_ms;
}

int64_t cursor_first_distance_ms(const struct lane *lane)
{
    struct history opening = {0};
    double window_ms = read_opening(lane, &opening);
    if (opening.count > 0)
        return llround(median(opening.distances_ms, opening.count));
    return window_ms >= 1 && window_ms < 1e10 ? llround(window_ms) : EARL_PERIOD_MS;
}

static void restart(struct cursor *cursor, size_t block)
{
    cursor->first_block = block;
    cursor->previous_ms = cursor->lane->start_ms;
    cursor->at_first_sample = true;
    cursor->history = (struct history){0};
    scan_seek(&cursor->scan, block);
}

struct cursor *cursor_open_window(const struct lane *lane, const uint16_t *slots, size_t count,
                                  enum cursor_values values, int64_t from_ms, int64_t to_ms)
{
    struct cursor *cursor = memory_zeroed(1, sizeof *cursor);
    uint16_t *all = memory_zeroed(count + 2, sizeof *all);
    for (size_t i = 0; i < count; i++)
        all[i] = slots[i];
    all[count] = SLOT_WINDOW;
    all[count + 1] = SLOT_CYCLES;
    *cursor = (struct cursor){
        .lane = lane, .count = count, .exact = values == CURSOR_EXACT, .from_ms = from_ms, .to_ms = to_ms};
    scan_open(&cursor->scan, lane->store, lane->loops.blocks.items, lane->loops.blocks.count, all, count + 2,
              cursor->exact           ? BLOCK_EXACT_ROWS
              : values == CURSOR_REAL ? BLOCK_REAL_ROWS
                                      : BLOCK_REAL_COLUMNS);
    free(all);
    restart(cursor, scan_find_block(&cursor->scan, from_ms));
    return cursor;
}

struct cursor *cursor_open(const struct lane *lane, const uint16_t *slots, size_t count,
                           enum cursor_values values)
{
    return cursor_open_window(lane, slots, count, values, lane->from_ms, lane->to_ms);
}

void cursor_close(struct cursor *cursor)
{
    if (cursor)
        scan_close(&cursor->scan);
    free(cursor);
}

static double current_cycles(const struct cursor *cursor)
{
    union value cycles = cursor->scan.values[(cursor->count + 1) * cursor->scan.slot_stride];
    return cursor->exact ? (double)cycles.natural : cycles.real;
}

static bool was_measured(const struct cursor *cursor, const struct history *history, double distance_ms)
{
    if (cursor->scan.values[cursor->count * cursor->scan.slot_stride].real * 1000 >=
        MEASURED_SHARE * distance_ms)
        return true;
    double rates[HISTORY];
    for (unsigned i = 0; i < history->count; i++)
        rates[i] = history->cycles[i] > 0 ? history->cycles[i] / history->distances_ms[i] : 0;
    double cycles_per_ms = median(rates, history->count);
    return cycles_per_ms > 0 && current_cycles(cursor) / cycles_per_ms >= MEASURED_SHARE * distance_ms;
}

/* Most distances are no longer than most of the last few, which is quicker to see than their median. */
static inline bool is_plainly_usual(const struct history *history, double distance_ms)
{
    unsigned votes = 0;
    for (unsigned i = 0; i < HISTORY; i++)
        votes += distance_ms <= HOLE_DISTANCES * history->distances_ms[i];
    return votes * 2 > history->count;
}

/* Sets length_ms and bridged_ms for a sample that comes `distance_ms` after the previous one. */
static void apply_rule(struct cursor *cursor, int64_t distance_ms)
{
    const struct interval_rule *rule = cursor->lane->rule;
    const struct history *history = &cursor->history;
    struct sample *sample = &cursor->sample;
    sample->length_ms = distance_ms;
    sample->bridged_ms = 0;
    bool long_enough = distance_ms > rule->least_ms;
    if (!long_enough && (history->count == 0 || is_plainly_usual(history, (double)distance_ms)))
        return;
    if (history->count == 0) {
        if (!cursor->opening_read)
            read_opening(cursor->lane, &cursor->opening);
        cursor->opening_read = true;
        history = &cursor->opening;
    }
    double usual_ms = median(history->distances_ms, history->count);
    bool too_long = long_enough && (double)distance_ms > rule->usual_distances * usual_ms;
    bool hole = (double)distance_ms > HOLE_DISTANCES * usual_ms && !cursor->at_first_sample;
    if (usual_ms == 0 || !(too_long || hole) || was_measured(cursor, history, (double)distance_ms))
        return;
    if (too_long)
        sample->length_ms = MIN_OF(llround(usual_ms), distance_ms);
    else
        sample->bridged_ms = distance_ms - llround(usual_ms);
}

/* Cuts the sample to the window. False if nothing of it lies within. */
static inline bool clip(struct cursor *cursor, int64_t previous_ms)
{
    struct sample *sample = &cursor->sample;
    int64_t begin_ms = sample->time_ms - sample->length_ms;
    sample->begin_ms = MAX_OF(begin_ms, cursor->from_ms);
    sample->end_ms = MIN_OF(sample->time_ms, cursor->to_ms);
    sample->gap_ms = MAX_OF(0, begin_ms - MAX_OF(previous_ms, cursor->from_ms));
    sample->bridged_ms = MIN_OF(sample->bridged_ms, sample->end_ms - sample->begin_ms);
    /* No later sample can reach back; at the lane's end, though, one may share this instant. */
    cursor->done = sample->time_ms > cursor->to_ms ||
                   (sample->time_ms == cursor->to_ms && cursor->to_ms < cursor->lane->end_ms);
    return sample->begin_ms < sample->end_ms ||
           (sample->length_ms == 0 && sample->begin_ms == sample->end_ms);
}

/* Makes a sample of the scan's current record. False if it is not one to hand out. */
static inline bool take_record(struct cursor *cursor)
{
    int64_t time_ms = cursor->scan.time_ms;
    bool wanted = time_ms >= cursor->from_ms;
    if (wanted && cursor->first_block > 0 && cursor->history.count < HISTORY) {
        /* The rule must judge a sample as it would without a window, and that takes more history. */
        restart(cursor, cursor->first_block - 1);
        return false;
    }
    int64_t previous_ms = cursor->previous_ms;
    if (wanted)
        apply_rule(cursor, time_ms - previous_ms);
    if (!cursor->at_first_sample)
        history_add(&cursor->history, (double)(time_ms - previous_ms), current_cycles(cursor));
    cursor->at_first_sample = false;
    cursor->previous_ms = cursor->sample.time_ms = time_ms;
    return wanted && clip(cursor, previous_ms);
}

const struct sample *cursor_next(struct cursor *cursor)
{
    while (!cursor->done && scan_next(&cursor->scan)) {
        if (take_record(cursor)) {
            cursor->sample.values = cursor->scan.values;
            cursor->sample.present = cursor->scan.present;
            return &cursor->sample;
        }
    }
    return NULL;
}

/*
 * Takes all the rest of the scan's chunk, if it lies within the window and its distances are so alike that
 * the rule has nothing to do. The block holds the current sample.
 */
static bool take_regular_rows(struct cursor *cursor, struct sample_block *block)
{
    struct scan *scan = &cursor->scan;
    const int64_t *times_ms = scan->chunk.times_ms + scan->next_row - 1;
    size_t rows = scan->chunk.rows - scan->next_row + 1;
    if (rows <= HISTORY || cursor->history.count < HISTORY || times_ms[rows - 1] >= cursor->to_ms)
        return false;
    int64_t least_ms = INT64_MAX;
    int64_t most_ms = 0;
    for (size_t row = 1; row < rows; row++) {
        int64_t distance_ms = block->length_ms[row] = times_ms[row] - times_ms[row - 1];
        least_ms = MIN_OF(least_ms, distance_ms);
        most_ms = MAX_OF(most_ms, distance_ms);
    }
    double shortest_ms = (double)least_ms;
    for (unsigned i = 0; i < HISTORY; i++)
        shortest_ms = MIN_OF(shortest_ms, cursor->history.distances_ms[i]);
    if (least_ms <= 0 ||
        (double)most_ms > MIN_OF(HOLE_DISTANCES, cursor->lane->rule->usual_distances) * shortest_ms)
        return false;
    size_t bytes = (rows - 1) * sizeof *times_ms;
    memcpy(block->time_ms + 1, times_ms + 1, bytes);
    memcpy(block->end_ms + 1, times_ms + 1, bytes);
    memcpy(block->begin_ms + 1, times_ms, bytes);
    memset(block->gap_ms + 1, 0, bytes);
    memset(block->bridged_ms + 1, 0, bytes);
    scan->next_row = scan->chunk.rows - HISTORY;
    for (size_t row = rows - HISTORY; row < rows && scan_next(scan); row++)
        history_add(&cursor->history, (double)block->length_ms[row], current_cycles(cursor));
    cursor->previous_ms = times_ms[rows - 1];
    block->rows = rows;
    return true;
}

bool cursor_next_block(struct cursor *cursor, struct sample_block *block)
{
    struct scan *scan = &cursor->scan;
    const struct sample *sample = cursor_next(cursor);
    if (!sample)
        return false;
    block->columns = &sample->values->real;
    size_t row = 0;
    do {
        block->time_ms[row] = sample->time_ms;
        block->begin_ms[row] = sample->begin_ms;
        block->end_ms[row] = sample->end_ms;
        block->length_ms[row] = sample->length_ms;
        block->gap_ms[row] = sample->gap_ms;
        block->bridged_ms[row++] = sample->bridged_ms;
        if (row == 1 && !cursor->done && take_regular_rows(cursor, block))
            return true;
    } while (!cursor->done && scan->next_row < scan->chunk.rows && scan_next(scan) && take_record(cursor));
    block->rows = row;
    return true;
}
