#include "replay/output/paraver/task_writer.h"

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
_Static_assert(2 * SLOT_COUNT * EVENT_BYTES <= TRACE_BUFFER_BYTES, "the widest sample must fit the buffer");

/* How a thread's event records start: "2:cpu:application:task:thread:". */
struct head {
    char text[HEAD_BYTES - 1];
    uint8_t size;
};

struct task_writer {
    struct paraver_trace *trace;
    const struct column_layout *layout;
    struct cursor *samples; /* NULL in a coarse trace */
    struct coarse_cursor *coarse_samples;
    const struct sample *sample; /* the next, or NULL */
    const union value *values;   /* the sample's, so that prefetching need not read the sample */
    const struct event *event;   /* the next, or NULL */
    int64_t covered_ms;          /* up to when the columns are written */
    int64_t to_ms;               /* the task's */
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

static void write_event(struct paraver_trace *trace, const struct head *head, int64_t time_ms, uint32_t id,
                        int64_t value)
{
    char *at = trace_buffer_reserve(&trace->buffer);
    at = paraver_put_natural(put_head(at, head), paraver_time(&trace->frame, time_ms));
    *at++ = ':';
    at = paraver_put_natural(at, id + trace->frame.id_offset);
    *at++ = ':';
    at = paraver_put_integer(at, value);
    *at++ = '\n';
    trace->buffer.at = at;
}

void paraver_write_mark(struct paraver_trace *trace, const struct paraver_mark *mark)
{
    struct head head = make_head(mark->task, mark->thread);
    int64_t time_ms = MIN_OF(MAX_OF(mark->time_ms, trace->frame.from_ms), trace->frame.to_ms);
    write_event(trace, &head, time_ms, mark->type, mark->value);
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

/* As convert, but quicker for zero and ordinary positive values. */
static inline char *put_value(char *at, const struct trace_column *column, union value value)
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
static void write_columns(struct task_writer *writer, int64_t time_ms, const union value *values)
{
    static const union value zeros[2 * SLOT_COUNT];
    struct paraver_trace *trace = writer->trace;
    const struct trace_column *column = writer->layout->columns.items;
    size_t count = writer->layout->columns.count;
    char time[PARAVER_NUMBER_BYTES] = "";
    size_t time_size = (size_t)(paraver_put_natural(time, paraver_time(&trace->frame, time_ms)) - time);
    bool one_per_line = trace->one_per_line;
    char *at = trace_buffer_reserve(&trace->buffer);
    values = values ? values : zeros;
    for (size_t left = count; left > 0;) {
        unsigned thread = column->thread;
        at = put_head(at, &writer->heads[thread]);
        memcpy(at, time, sizeof time);
        at += time_size;
        do {
            memcpy(at, column->prefix, sizeof column->prefix);
            at = put_value(at + column->prefix_size, column, values[column->index]);
            column++;
        } while (--left > 0 && column->thread == thread && !one_per_line);
        *at++ = '\n';
    }
    trace->buffer.at = at;
    writer->covered_ms = time_ms;
}

static size_t layout_bytes(const struct paraver_trace *trace, const struct paraver_task *task,
                           const struct column_layout *layout, size_t value_bytes)
{
    char time[PARAVER_NUMBER_BYTES];
    size_t time_bytes = (size_t)(paraver_put_natural(time, paraver_time(&trace->frame, task->to_ms)) - time);
    size_t line_bytes = make_head(task, task->thread_count - 1).size + time_bytes + 1;
    size_t bytes = (trace->one_per_line ? layout->columns.count : task->thread_count) * line_bytes;
    for (size_t i = 0; i < layout->columns.count; i++)
        bytes += layout->columns.items[i].prefix_size + value_bytes;
    return bytes;
}

struct task_bounds task_writer_bounds(struct paraver_trace *trace, const struct paraver_task *task)
{
    uint16_t slots[SLOT_COUNT];
    return (struct task_bounds){
        .sample_bytes =
            layout_bytes(trace, task, column_layout_find(&trace->layouts, trace->types, task, false, slots),
                         strlen("-9223372036854775807")),
        .zeros_bytes = layout_bytes(
            trace, task, column_layout_find(&trace->layouts, trace->types, task, true, slots), strlen("0"))};
}

static void take_sample(struct task_writer *writer)
{
    writer->sample =
        writer->samples ? cursor_next(writer->samples) : coarse_cursor_next(writer->coarse_samples);
    writer->values = writer->sample ? writer->sample->values : NULL;
}

/* The Unix time of an instant, by which tools line the trace up with others. */
static void write_clock(const struct task_writer *writer, unsigned slot, int64_t time_ms)
{
    if (!writer->lane->untimed)
        write_event(writer->trace, writer->heads, time_ms, (uint32_t)catalogue_at(slot)->paraver.id,
                    time_ms / 1000);
}

static void write_running_state(const struct task_writer *writer, const struct paraver_task *task)
{
    const struct paraver_frame *frame = &writer->trace->frame;
    char line[EVENT_BYTES];
    snprintf(line, sizeof line, "1%s%" PRIu64 ":%" PRIu64 ":%d\n", writer->heads->text + 1,
             paraver_time(frame, task->from_ms), paraver_time(frame, task->to_ms), STATE_RUNNING);
    trace_buffer_put(&writer->trace->buffer, line);
}

struct task_writer *task_writer_open(struct paraver_trace *trace, const struct paraver_task *task)
{
    const struct lane *lane = task->lane;
    struct task_writer *writer = memory_zeroed(1, sizeof *writer + task->thread_count * sizeof(struct head));
    writer->trace = trace;
    writer->lane = lane;
    writer->to_ms = task->to_ms;
    for (unsigned thread = 0; thread < task->thread_count; thread++)
        writer->heads[thread] = make_head(task, thread);
    /* In an application's trace, it would count as that application's computing. */
    if (!trace->frame.app)
        write_running_state(writer, task);
    write_clock(writer, SLOT_EARL_START, task->from_ms);

    uint16_t slots[SLOT_COUNT];
    writer->layout = column_layout_find(&trace->layouts, trace->types, task, true, slots);
    write_columns(writer, task->from_ms, NULL);
    writer->layout = column_layout_find(&trace->layouts, trace->types, task, false, slots);
    size_t count = writer->layout->value_count;
    if (trace->coarse)
        writer->coarse_samples = coarse_cursor_open(trace->coarse, task, slots, count);
    else
        writer->samples = cursor_open_window(lane, slots, count, CURSOR_EXACT, task->from_ms, task->to_ms);
    take_sample(writer);
    event_cursor_open(&writer->events, lane, task->from_ms, task->to_ms);
    writer->event = trace->without_events ? NULL : event_cursor_next(&writer->events);
    return writer;
}

void task_writer_close(struct task_writer *writer)
{
    if (!writer)
        return;
    cursor_close(writer->samples);
    coarse_cursor_close(writer->coarse_samples);
    event_cursor_close(&writer->events);
    free(writer);
}

static void prefetch(const void *start, size_t size)
{
    for (size_t at = 0; at < size + CACHE_LINE_BYTES - 1; at += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)start + at);
}

void task_writer_prefetch(const struct task_writer *writer)
{
    if (writer)
        prefetch(writer, offsetof(struct task_writer, lane));
}

void task_writer_prefetch_sample(const struct task_writer *writer)
{
    if (!writer || !writer->sample || !writer->samples)
        return;
    prefetch(writer->samples, CURSOR_BYTES);
    prefetch(writer->heads, USUAL_THREADS * sizeof *writer->heads);
    prefetch(writer->values, writer->layout->value_count * sizeof *writer->values);
}

static bool gap_comes_first(const struct task_writer *writer)
{
    return writer->sample->begin_ms > writer->covered_ms;
}

static int64_t sample_due_ms(const struct task_writer *writer)
{
    return !writer->sample           ? INT64_MAX
           : gap_comes_first(writer) ? writer->sample->begin_ms
                                     : writer->sample->end_ms;
}

int64_t task_writer_due_ms(const struct task_writer *writer)
{
    return MIN_OF(sample_due_ms(writer), writer->event ? writer->event->at_ms : writer->to_ms);
}

static void write_ear_event(struct task_writer *writer, const struct event *event, int64_t time_ms)
{
    const struct paraver_type *type = paraver_types_event(writer->trace->types, event->type);
    if (!type) {
        writer->trace->events_left_out++;
        return;
    }
    /* Paraver reads the digits before it applies the sign, so the lowest number would overflow. */
    write_event(writer->trace, writer->heads, time_ms, type->id, MAX_OF(event->value, -INT64_MAX));
    if (type->event && type->event->values && event->type < 64) {
        uint64_t bit = UINT64_C(1) << event->type;
        writer->open_states = event->value != 0 ? writer->open_states | bit : writer->open_states & ~bit;
    }
}

static void write_ending(struct task_writer *writer)
{
    /* A state or phase lasts until the next, so it would go on to the end of the trace. */
    while (writer->open_states != 0 && writer->to_ms < writer->trace->frame.to_ms)
        write_ear_event(writer, &(struct event){.type = (uint64_t)__builtin_ctzll(writer->open_states)},
                        writer->to_ms);
    if (!writer->lane->unfinished)
        write_clock(writer, SLOT_EARL_END, writer->to_ms);
}

bool task_writer_write_next(struct task_writer *writer)
{
    if (writer->event && writer->event->at_ms < sample_due_ms(writer)) {
        write_ear_event(writer, writer->event, writer->event->at_ms);
        writer->event = event_cursor_next(&writer->events);
    } else if (!writer->sample) {
        write_ending(writer);
        return false;
    } else if (gap_comes_first(writer)) {
        write_columns(writer, writer->sample->begin_ms, NULL);
    } else {
        write_columns(writer, writer->sample->end_ms, writer->values);
        take_sample(writer);
    }
    return true;
}
