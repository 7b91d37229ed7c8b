#include "replay/output/paraver/paraver_track.h"

#include "replay/model/cursor.h"
#include "replay/model/event_cursor.h"
#include "replay/output/paraver/paraver_number.h"

#include <inttypes.h>

enum {
    HEAD_BYTES = 48,
    EVENT_BYTES = HEAD_BYTES + PARAVER_PREFIX_BYTES + 2 * PARAVER_NUMBER_BYTES, /* with a line to itself */
    STATE_RUNNING = 1,
};
/* Only prefetching rests on these, so they need not be exact. */
enum { CACHE_LINE_BYTES = 64, CURSOR_BYTES = 448, USUAL_THREADS = 4 };
_Static_assert(2 * SLOT_COUNT * EVENT_BYTES <= PARAVER_SINK_BYTES, "the widest sample must fit the sink");

/* How a thread's event records start: "2:cpu:application:task:thread:". */
struct head {
    char text[HEAD_BYTES - 1];
    uint8_t size;
};

struct column {
    char prefix[PARAVER_PREFIX_BYTES]; /* this and the next three repeat the type's, to be at hand */
    uint8_t prefix_size;
    bool scaled, real;
    uint8_t thread;
    uint32_t index; /* among the sample's values */
    struct paraver_type *type;
};

/* Columns by thread. Tracks that have the same share them, which keeps them in the cache. */
struct track_layout {
    size_t value_count;
    ARRAY(struct column) columns;
};

struct paraver_track {
    struct paraver_writer *writer;
    const struct track_layout *layout;
    struct cursor *samples;
    const struct sample *sample; /* the next, or NULL */
    const union value *values;   /* the sample's, for prefetching without a look at it */
    const struct event *event;   /* the next, or NULL */
    int64_t covered_ms;          /* up to when the columns are written */
    int64_t to_ms;               /* the lane's */
    const struct lane *lane;
    struct event_cursor events;
    uint64_t open_states; /* a bit for each of EAR's types whose last named value is not 0 */
    struct head heads[];
};

static struct head make_head(const struct paraver_task *task, unsigned thread)
{
    struct head head = {0};
    head.size = (uint8_t)snprintf(head.text, sizeof head.text,
                                  "2:%" PRIu32 ":%" PRIu32 ":%" PRIu32 ":%u:", paraver_task_cpu(task, thread),
                                  task->application, task->number, thread + 1);
    return head;
}

/* Copying whole arrays and keeping a part is quicker than copying a length that varies. */
static inline char *put_head(char *at, const struct head *head)
{
    memcpy(at, head, sizeof *head);
    return at + head->size;
}

static void write_event(struct paraver_writer *writer, const struct head *head, int64_t time_ms, uint32_t id,
                        int64_t value)
{
    char *at = paraver_sink_reserve(&writer->sink);
    at = paraver_put_natural(put_head(at, head), paraver_time(writer->job, time_ms));
    *at++ = ':';
    at = paraver_put_natural(at, id);
    *at++ = ':';
    at = paraver_put_integer(at, value);
    *at++ = '\n';
    writer->sink.at = at;
}

void paraver_write_mark(struct paraver_writer *writer, const struct paraver_mark *mark)
{
    struct head head = make_head(mark->task, mark->thread);
    write_event(writer, &head, mark->time_ms, mark->type, mark->value);
}

/* Any value as the trace holds it. What it cannot hold is counted. */
__attribute__((noinline)) static int64_t convert(struct paraver_type *type, union value value)
{
    int64_t scale = type->scaled ? PARAVER_SCALE : 1;
    int64_t result = 0;
    bool fits;
    if (type->value_type == TYPE_NATURAL) {
        fits = !__builtin_mul_overflow(value.natural, scale, &result);
    } else if (type->value_type == TYPE_INTEGER) {
        fits = !__builtin_mul_overflow(value.integer, scale, &result);
    } else if (isfinite(value.real)) {
        fits = paraver_scale_real(type->scaled ? value.real : value.real / PARAVER_SCALE, &result);
    } else {
        type->not_finite++;
        return 0;
    }
    type->clamped += !fits;
    return fits ? result : value_number(value, type->value_type) < 0 ? -INT64_MAX : INT64_MAX;
}

/* As convert, with short cuts for the values that nearly all are. */
static inline char *put_value(char *at, const struct column *column, union value value)
{
    if (value.natural == 0) {
        *at = '0';
        return at + 1;
    }
    if (column->real) {
        if (column->scaled && value.real > 0 && value.real < 1e9)
            return paraver_put_natural(at, paraver_millionths(value.real));
    } else if (value.natural <= INT64_MAX / PARAVER_SCALE) {
        at = paraver_put_natural(at, value.natural);
        return column->scaled ? paraver_put_digits(at, 0, 2) : at;
    }
    return paraver_put_integer(at, convert(column->type, value));
}

/* Writes an event of every column: a sample's values, or zeros for NULL. */
static void write_columns(struct paraver_track *track, int64_t time_ms, const union value *values)
{
    static const union value zeros[SLOT_COUNT];
    struct paraver_writer *writer = track->writer;
    const struct column *column = track->layout->columns.items;
    size_t count = track->layout->columns.count;
    char time[PARAVER_NUMBER_BYTES] = "";
    size_t time_size = (size_t)(paraver_put_natural(time, paraver_time(writer->job, time_ms)) - time);
    bool one_per_line = writer->one_per_line;
    char *at = paraver_sink_reserve(&writer->sink);
    values = values ? values : zeros;
    for (size_t left = count; left > 0;) {
        unsigned thread = column->thread;
        at = put_head(at, &track->heads[thread]);
        memcpy(at, time, sizeof time);
        at += time_size;
        do {
            memcpy(at, column->prefix, sizeof column->prefix);
            at = put_value(at + column->prefix_size, column, values[column->index]);
            column++;
        } while (--left > 0 && column->thread == thread && !one_per_line);
        *at++ = '\n';
    }
    writer->sink.at = at;
    track->covered_ms = time_ms;
}

static void add_column(struct track_layout *layout, struct paraver_type *type, unsigned thread)
{
    struct column *column = ARRAY_PUSH(&layout->columns);
    *column = (struct column){.prefix_size = type->prefix_size,
                              .scaled = type->scaled,
                              .real = type->value_type == TYPE_REAL,
                              .thread = (uint8_t)thread,
                              .index = (uint32_t)layout->value_count,
                              .type = type};
    memcpy(column->prefix, type->prefix, sizeof column->prefix);
}

static bool is_same_layout(const void *item, const void *key)
{
    const struct track_layout *a = item;
    const struct track_layout *b = key;
    bool same = a->columns.count == b->columns.count;
    for (size_t i = 0; same && i < a->columns.count; i++) {
        const struct column *x = &a->columns.items[i];
        const struct column *y = &b->columns.items[i];
        same = x->type == y->type && x->thread == y->thread && x->index == y->index;
    }
    return same;
}

static void destroy_layout(void *layout)
{
    free(((struct track_layout *)layout)->columns.items);
    free(layout);
}

/* The columns of the lane's slots, with or without those that are written only once. */
static const struct track_layout *find_layout(struct paraver_writer *writer, const struct paraver_task *task,
                                              bool opening, uint16_t slots[SLOT_COUNT])
{
    const struct paraver_types *types = writer->types;
    struct track_layout *layout = memory_zeroed(1, sizeof *layout);
    uint64_t hash = 0;
    for (unsigned thread = 0; thread < task->thread_count; thread++) {
        SLOTSET_EACH (slot, &task->lane->loops.present) {
            const struct metric *metric = catalogue_at(slot);
            bool belongs = metric->scope == SCOPE_GPU
                               ? slot - metric->slot == thread && (task->gpus >> thread & 1)
                               : thread == 0;
            if (!belongs || !types->of_slot[slot][0] || (!opening && slotset_has(&types->opening_only, slot)))
                continue;
            for (size_t i = 0; i < COUNT_OF(types->of_slot[slot]) && types->of_slot[slot][i]; i++)
                add_column(layout, types->of_slot[slot][i], thread);
            slots[layout->value_count++] = (uint16_t)slot;
            hash = hash_number(hash, slot);
        }
    }
    const struct track_layout *known = hash_table_find(&writer->layouts, hash, is_same_layout, layout);
    if (known) {
        destroy_layout(layout);
        return known;
    }
    hash_table_add(&writer->layouts, hash, layout);
    return layout;
}

void paraver_forget_layouts(struct paraver_writer *writer)
{
    hash_table_destroy(&writer->layouts, destroy_layout);
}

static void take_sample(struct paraver_track *track)
{
    track->sample = cursor_next(track->samples);
    track->values = track->sample ? track->sample->values : NULL;
}

/* The Unix time of an instant, by which tools line the trace up with others. */
static void write_clock(const struct paraver_track *track, unsigned slot, int64_t time_ms)
{
    if (!track->lane->untimed)
        write_event(track->writer, track->heads, time_ms, (uint32_t)catalogue_at(slot)->paraver.id,
                    time_ms / 1000);
}

static void write_running_state(const struct paraver_track *track)
{
    const struct job *job = track->writer->job;
    char line[EVENT_BYTES];
    snprintf(line, sizeof line, "1%s%" PRIu64 ":%" PRIu64 ":%d\n", track->heads->text + 1,
             paraver_time(job, track->lane->from_ms), paraver_time(job, track->lane->to_ms), STATE_RUNNING);
    paraver_sink_put(&track->writer->sink, line);
}

struct paraver_track *paraver_track_open(struct paraver_writer *writer, const struct paraver_task *task)
{
    const struct lane *lane = task->lane;
    struct paraver_track *track = memory_zeroed(1, sizeof *track + task->thread_count * sizeof(struct head));
    track->writer = writer;
    track->lane = lane;
    track->to_ms = lane->to_ms;
    for (unsigned thread = 0; thread < task->thread_count; thread++)
        track->heads[thread] = make_head(task, thread);
    write_running_state(track);
    write_clock(track, SLOT_EARL_START, lane->from_ms);

    uint16_t slots[SLOT_COUNT];
    track->layout = find_layout(writer, task, true, slots);
    write_columns(track, lane->from_ms, NULL);
    track->layout = find_layout(writer, task, false, slots);
    track->samples = cursor_open(lane, slots, track->layout->value_count, CURSOR_EXACT);
    take_sample(track);
    event_cursor_open(&track->events, lane, lane->from_ms, lane->to_ms);
    track->event = event_cursor_next(&track->events);
    return track;
}

void paraver_track_close(struct paraver_track *track)
{
    if (!track)
        return;
    cursor_close(track->samples);
    event_cursor_close(&track->events);
    free(track);
}

static void prefetch(const void *start, size_t size)
{
    for (size_t at = 0; at < size + CACHE_LINE_BYTES - 1; at += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)start + at);
}

void paraver_track_expect_soon(const struct paraver_track *track)
{
    if (track)
        prefetch(track, offsetof(struct paraver_track, lane));
}

void paraver_track_expect_next(const struct paraver_track *track)
{
    if (!track || !track->sample)
        return;
    prefetch(track->samples, CURSOR_BYTES);
    prefetch(track->heads, USUAL_THREADS * sizeof *track->heads);
    prefetch(track->values, track->layout->value_count * sizeof *track->values);
}

static bool gap_comes_first(const struct paraver_track *track)
{
    return track->sample->begin_ms > track->covered_ms;
}

static int64_t sample_due_ms(const struct paraver_track *track)
{
    return !track->sample           ? INT64_MAX
           : gap_comes_first(track) ? track->sample->begin_ms
                                    : track->sample->end_ms;
}

int64_t paraver_track_due_ms(const struct paraver_track *track)
{
    return MIN_OF(sample_due_ms(track), track->event ? track->event->at_ms : track->to_ms);
}

static void write_ear_event(struct paraver_track *track, const struct event *event, int64_t time_ms)
{
    const struct paraver_type *type = paraver_types_event(track->writer->types, event->type);
    if (!type) {
        track->writer->events_left_out++;
        return;
    }
    /* Paraver reads the digits before it applies the sign, so the lowest number would overflow. */
    write_event(track->writer, track->heads, time_ms, type->id, MAX_OF(event->value, -INT64_MAX));
    if (type->event && type->event->values && event->type < 64) {
        uint64_t bit = UINT64_C(1) << event->type;
        track->open_states = event->value != 0 ? track->open_states | bit : track->open_states & ~bit;
    }
}

static void write_ending(struct paraver_track *track)
{
    const struct lane *lane = track->lane;
    /* A state or phase lasts until the next, so it would go on to the end of the trace. */
    while (track->open_states != 0 && lane->to_ms < track->writer->job->group.to_ms)
        write_ear_event(track, &(struct event){.type = (uint64_t)__builtin_ctzll(track->open_states)},
                        lane->to_ms);
    if (!lane->unfinished)
        write_clock(track, SLOT_EARL_END, lane->to_ms);
}

bool paraver_track_step(struct paraver_track *track)
{
    if (track->event && track->event->at_ms < sample_due_ms(track)) {
        write_ear_event(track, track->event, track->event->at_ms);
        track->event = event_cursor_next(&track->events);
    } else if (!track->sample) {
        write_ending(track);
        return false;
    } else if (gap_comes_first(track)) {
        write_columns(track, track->sample->begin_ms, NULL);
    } else {
        write_columns(track, track->sample->end_ms, track->values);
        take_sample(track);
    }
    return true;
}
