#include "replay/analysis/bins/phases.h"

#include "replay/model/cursor.h"
#include "replay/model/event_cursor.h"

#include <math.h>

enum { NO_PHASE = 0, PHASE_COUNT = PHASE_CPU_GPU + 1 };

/* One lane leaves a phase for another. */
struct transition {
    int64_t time_ms;
    int8_t before, after;
};

struct phases_builder {
    struct phases *phases;
    struct grid_window window;
    ARRAY(struct transition) transitions;
};

static void add_change(struct phases_builder *builder, size_t track, int64_t time_ms, double khz)
{
    const struct grid_window *window = &builder->window;
    if (time_ms < window->from_ms || time_ms >= window->to_ms)
        return;
    double share = (double)(time_ms - window->from_ms) / (double)(window->to_ms - window->from_ms);
    size_t column = MIN_OF((size_t)(share * (double)window->columns), window->columns - 1);
    struct frequency_change *change = &builder->phases->changes[column];
    if (change->count == 0)
        *change = (struct frequency_change){0, time_ms, time_ms, khz, khz, track};
    change->count++;
    change->track = time_ms < change->first_ms ? track : change->track;
    change->first_ms = MIN_OF(change->first_ms, time_ms);
    change->last_ms = MAX_OF(change->last_ms, time_ms);
    change->min_khz = fmin(change->min_khz, khz);
    change->max_khz = fmax(change->max_khz, khz);
}

static void move_on(struct phases_builder *builder, int64_t time_ms, int8_t *phase, int8_t next)
{
    const struct grid_window *window = &builder->window;
    time_ms = MIN_OF(MAX_OF(time_ms, window->from_ms), window->to_ms);
    /* All that came before the window lands on its start, and would make a short window's sort a long one. */
    size_t count = builder->transitions.count;
    struct transition *last = count > 0 ? &builder->transitions.items[count - 1] : NULL;
    if (last && last->time_ms == time_ms && last->after == *phase)
        last->after = next;
    else if (next != *phase)
        *ARRAY_PUSH(&builder->transitions) = (struct transition){time_ms, *phase, next};
    *phase = next;
}

/* From the lane's start, because a phase may have begun before the window. True if any names a frequency. */
static bool read_events(struct phases_builder *builder, const struct lane *lane, size_t track)
{
    bool has_frequencies = false;
    int8_t phase = NO_PHASE;
    struct event_cursor cursor;
    event_cursor_open(&cursor, lane, lane->start_ms, lane->to_ms);
    for (const struct event *event; (event = event_cursor_next(&cursor));) {
        if (event->type == EVENT_PHASE) {
            bool known = event->value > NO_PHASE && event->value < PHASE_COUNT;
            move_on(builder, event->at_ms, &phase, (int8_t)(known ? event->value : NO_PHASE));
        } else if (event->type == EVENT_NEW_FREQUENCY) {
            has_frequencies = true;
            add_change(builder, track, event->at_ms, (double)event->value);
        }
    }
    event_cursor_close(&cursor);
    move_on(builder, lane->to_ms, &phase, NO_PHASE);
    return has_frequencies;
}

static void read_samples(struct phases_builder *builder, const struct lane *lane, size_t track)
{
    static const uint16_t slot = SLOT_DEF_FREQ;
    /* One millisecond earlier takes in the sample before a change at the window's very start. */
    struct cursor *cursor =
        cursor_open_window(lane, &slot, 1, CURSOR_REAL, MAX_OF(builder->window.from_ms - 1, lane->from_ms),
                           MIN_OF(builder->window.to_ms, lane->to_ms));
    double before_khz = 0;
    for (const struct sample *sample; (sample = cursor_next(cursor));) {
        double khz = sample->values[0].real;
        if (!(khz > 0) || isinf(khz))
            continue;
        if (before_khz > 0 && khz != before_khz)
            add_change(builder, track, sample->begin_ms, khz);
        before_khz = khz;
    }
    cursor_close(cursor);
}

static int compare_transitions(const void *a, const void *b)
{
    return COMPARE(((const struct transition *)a)->time_ms, ((const struct transition *)b)->time_ms);
}

static int commonest_phase(const int64_t lanes[PHASE_COUNT])
{
    int commonest = NO_PHASE;
    for (int phase = NO_PHASE + 1; phase < PHASE_COUNT; phase++)
        if (lanes[phase] > (commonest == NO_PHASE ? 0 : lanes[commonest]))
            commonest = phase;
    return commonest;
}

static void add_phase(struct phases *phases, struct phase_interval next, int64_t column_ms)
{
    struct phase_interval *last =
        phases->phases.count > 0 ? &phases->phases.items[phases->phases.count - 1] : NULL;
    if (last && last->to_ms == next.from_ms &&
        (last->phase == next.phase || next.to_ms - next.from_ms < column_ms))
        last->to_ms = next.to_ms;
    else if (next.phase != NO_PHASE)
        *ARRAY_PUSH(&phases->phases) = next;
}

static void sweep_phases(struct phases_builder *builder)
{
    const struct transition *transitions = builder->transitions.items;
    size_t count = builder->transitions.count;
    memory_sort(builder->transitions.items, count, sizeof *transitions, compare_transitions);
    const struct grid_window *window = &builder->window;
    int64_t lanes[PHASE_COUNT] = {0};
    struct phase_interval run = {window->from_ms, window->from_ms, NO_PHASE};
    for (size_t i = 0; i < count; i++) {
        lanes[transitions[i].before]--;
        lanes[transitions[i].after]++;
        run.to_ms = transitions[i].time_ms;
        int phase = commonest_phase(lanes);
        if (phase == run.phase || (i + 1 < count && transitions[i + 1].time_ms == run.to_ms))
            continue;
        add_phase(builder->phases, run, (window->to_ms - window->from_ms) / (int64_t)window->columns);
        run = (struct phase_interval){run.to_ms, run.to_ms, phase};
    }
}

void phases_compute(struct phases *phases, const struct grid_tracks *tracks, struct grid_window window)
{
    *phases = (struct phases){.changes = memory_zeroed(window.columns, sizeof *phases->changes)};
    struct phases_builder builder = {.phases = phases, .window = window};
    for (size_t track = 0; track < tracks->count; track++) {
        for (size_t i = 0; i < tracks->items[track].lane_count; i++) {
            const struct lane *lane = tracks->items[track].lanes[i];
            if (lane->to_ms > window.from_ms && lane->from_ms < window.to_ms &&
                !read_events(&builder, lane, track) && slotset_has(&lane->loops.nonzero, SLOT_DEF_FREQ))
                read_samples(&builder, lane, track);
        }
    }
    sweep_phases(&builder);
    free(builder.transitions.items);
}

void phases_destroy(struct phases *phases)
{
    free(phases->phases.items);
    free(phases->changes);
}
