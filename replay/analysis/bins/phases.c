#include "replay/analysis/bins/phases.h"

#include "replay/model/event_cursor.h"

#include <math.h>

enum { NO_PHASE = 0, PHASE_COUNT = PHASE_CPU_GPU + 1 };

/* One lane leaves a phase for another. */
struct transition {
    int64_t time_ms;
    int8_t before, after;
};

/* What a chunk of nodes shows, or all. */
struct phases_builder {
    struct grid_window window;
    ARRAY(struct transition) transitions;
    struct frequency_change *changes; /* NULL until there is one */
};

struct lane_frequency {
    struct phases_builder *builder;
    size_t track;
    double khz; /* the latest */
};

static void merge_change(struct frequency_change *change, struct frequency_change other)
{
    if (change->count == 0) {
        *change = other;
        return;
    }
    change->count += other.count;
    if (other.first_ms < change->first_ms ||
        (other.first_ms == change->first_ms && other.track < change->track))
        change->track = other.track;
    change->first_ms = MIN_OF(change->first_ms, other.first_ms);
    change->last_ms = MAX_OF(change->last_ms, other.last_ms);
    change->min_khz = fmin(change->min_khz, other.min_khz);
    change->max_khz = fmax(change->max_khz, other.max_khz);
}

static void add_change(struct phases_builder *builder, size_t track, int64_t time_ms, double khz)
{
    const struct grid_window *window = &builder->window;
    if (time_ms < window->from_ms || time_ms >= window->to_ms)
        return;
    double share = (double)(time_ms - window->from_ms) / (double)(window->to_ms - window->from_ms);
    size_t column = MIN_OF((size_t)(share * (double)window->columns), window->columns - 1);
    if (!builder->changes)
        builder->changes = memory_zeroed(window->columns, sizeof *builder->changes);
    merge_change(&builder->changes[column], (struct frequency_change){1, time_ms, time_ms, khz, khz, track});
}

static void change_phase(struct phases_builder *builder, int64_t time_ms, int8_t *phase, int8_t next)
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
            change_phase(builder, event->at_ms, &phase, (int8_t)(known ? event->value : NO_PHASE));
        } else if (event->type == EVENT_NEW_FREQUENCY) {
            has_frequencies = true;
            add_change(builder, track, event->at_ms, (double)event->value);
        }
    }
    event_cursor_close(&cursor);
    change_phase(builder, lane->to_ms, &phase, NO_PHASE);
    return has_frequencies;
}

static void *begin_lane(void *context, void *part, struct lane *const *lane, struct slotset *wanted)
{
    const struct phases *phases = context;
    struct phases_builder *builder = part;
    builder->window = phases->window;
    const struct track_place *place = grid_tracks_find(phases->tracks, lane, phases->window);
    if (!place || read_events(builder, *lane, place->track) ||
        !slotset_has(&(*lane)->loops.nonzero, SLOT_DEF_FREQ))
        return NULL;
    slotset_add(wanted, SLOT_DEF_FREQ);
    struct lane_frequency *frequency = memory_zeroed(1, sizeof *frequency);
    *frequency = (struct lane_frequency){builder, place->track, 0};
    return frequency;
}

static void add_block(void *state, const struct lane_block *block)
{
    struct lane_frequency *frequency = state;
    for (size_t row = 0; row < block->samples.rows; row++) {
        double khz = block->values[SLOT_DEF_FREQ][row];
        if (!(khz > 0))
            continue;
        if (frequency->khz > 0 && khz != frequency->khz)
            add_change(frequency->builder, frequency->track, block->samples.begin_ms[row], khz);
        frequency->khz = khz;
    }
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

static void sweep_phases(struct phases *phases, struct phases_builder *builder)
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
        add_phase(phases, run, (window->to_ms - window->from_ms) / (int64_t)window->columns);
        run = (struct phase_interval){run.to_ms, run.to_ms, phase};
    }
}

static void finish(void *context, void *parts, size_t count)
{
    struct phases *phases = context;
    struct phases_builder all = {.window = phases->window};
    for (struct phases_builder *chunk = parts; count-- > 0; chunk++) {
        for (size_t i = 0; i < chunk->transitions.count; i++)
            *ARRAY_PUSH(&all.transitions) = chunk->transitions.items[i];
        for (size_t i = 0; chunk->changes && i < phases->window.columns; i++)
            if (chunk->changes[i].count > 0)
                merge_change(&phases->changes[i], chunk->changes[i]);
        free(chunk->transitions.items);
        free(chunk->changes);
    }
    sweep_phases(phases, &all);
    free(all.transitions.items);
}

void phases_add_to_pass(struct pass *pass, struct phases *phases, const struct grid_tracks *tracks,
                        struct grid_window window)
{
    *phases = (struct phases){.changes = memory_zeroed(window.columns, sizeof *phases->changes),
                              .tracks = tracks,
                              .window = window};
    *ARRAY_PUSH(&pass->consumers) = (struct consumer){phases,
                                                      sizeof(struct phases_builder),
                                                      .begin_lane = begin_lane,
                                                      .add_block = add_block,
                                                      .end_lane = free,
                                                      .finish = finish};
}

void phases_destroy(struct phases *phases)
{
    free(phases->phases.items);
    free(phases->changes);
}
