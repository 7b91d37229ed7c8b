#include "replay/output/paraver/paraver.h"

#include "replay/output/paraver/paraver_track.h"
#include "replay/output/paraver/paraver_views.h"

#include <inttypes.h>

enum { STEPS_BETWEEN_PROGRESS = 4096 };

/* A task in the merge. Its lane is read only from its start to its end, so steps in a row share memory. */
struct turn {
    int64_t due_ms;
    const struct paraver_task *task;
    struct paraver_track *track; /* NULL until it starts */
};

static bool comes_before(const struct turn *a, const struct turn *b)
{
    return (a->due_ms < b->due_ms) | ((a->due_ms == b->due_ms) & (a->task < b->task));
}

static void sift_down(struct turn *heap, size_t count, size_t at)
{
    struct turn moved = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && comes_before(&heap[child + 1], &heap[child]);
        if (!comes_before(&heap[child], &moved))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

/* The earlier child of the root nearly always comes next, and one of its own children soon after. */
static void look_ahead(const struct turn *heap, size_t count)
{
    if (count < 7)
        return;
    size_t next = 1 + comes_before(&heap[2], &heap[1]);
    paraver_track_expect_soon(heap[2 * next + 1].track);
    paraver_track_expect_soon(heap[2 * next + 2].track);
    paraver_track_expect_next(heap[next].track);
}

/* Writes the earliest task's next step, and returns how many tasks are left. */
static size_t take_turn(struct paraver_writer *writer, struct turn *heap, size_t count)
{
    look_ahead(heap, count);
    if (!heap->track) {
        heap->track = paraver_track_open(writer, heap->task);
    } else if (!paraver_track_step(heap->track)) {
        paraver_track_close(heap->track);
        *heap = heap[--count];
        sift_down(heap, count, 0);
        return count;
    }
    heap->due_ms = paraver_track_due_ms(heap->track);
    sift_down(heap, count, 0);
    return count;
}

static void write_records(struct paraver_writer *writer, const struct paraver_objects *objects,
                          const struct paraver_request *request)
{
    static const char task[] = "writing the trace";
    struct paraver_marks marks = paraver_marks_make(objects, request->findings);
    size_t count = objects->task_count;
    struct turn *heap = memory_zeroed(count, sizeof *heap);
    for (size_t i = 0; i < count; i++)
        heap[i] = (struct turn){.due_ms = objects->tasks[i].lane->from_ms, .task = &objects->tasks[i]};
    for (size_t i = count / 2; i > 0; i--)
        sift_down(heap, count, i - 1);

    uint64_t total = paraver_time(writer->job, writer->job->group.to_ms) + 1;
    size_t marked = 0;
    for (uint64_t step = 1; count > 0 && !writer->sink.failed; step++) {
        while (marked < marks.count && marks.items[marked].time_ms < heap->due_ms)
            paraver_write_mark(writer, &marks.items[marked++]);
        if (step % STEPS_BETWEEN_PROGRESS == 0)
            reporter_progress(request->reporter, task, paraver_time(writer->job, heap->due_ms), total);
        count = take_turn(writer, heap, count);
    }
    while (marked < marks.count)
        paraver_write_mark(writer, &marks.items[marked++]);
    reporter_progress(request->reporter, task, total, total);
    for (size_t i = 0; i < count; i++)
        paraver_track_close(heap[i].track);
    paraver_forget_layouts(writer);
    free(heap);
    free(marks.items);
}

static bool write_trace(const struct paraver_request *request, const struct paraver_objects *objects,
                        struct paraver_types *types, struct error *error)
{
    char *path = text_format("%s.prv%s", request->base, request->compressed ? ".gz" : "");
    FILE *stream = staging_open(request->staging, path, error);
    free(path);
    if (!stream)
        return false;
    struct paraver_writer writer = {.job = request->job, .types = types, .one_per_line = request->classic};
    paraver_sink_open(&writer.sink, stream, request->compressed);
    struct buffer header = {0};
    paraver_objects_header(objects, &header);
    paraver_sink_put(&writer.sink, header.data);
    free(header.data);
    write_records(&writer, objects, request);
    paraver_sink_close(&writer.sink);
    if (writer.events_left_out > 0)
        reporter_say(request->reporter, REPORT_WARNING,
                     "the trace leaves out %" PRIu64
                     " event%s with a type of %d or more, which EAR does not have",
                     writer.events_left_out, text_plural(writer.events_left_out),
                     PARAVER_ID_EXTRA - PARAVER_ID_EAR_EVENT);
    return staging_close(request->staging, stream, error);
}

/* Writes `base.extension`, and empties the text. */
static bool write_beside(const struct paraver_request *request, const char *extension, struct buffer *text,
                         struct error *error)
{
    char *path = text_format("%s.%s", request->base, extension);
    bool done = staging_write(request->staging, path, text->data, text->size, error);
    free(path);
    text->size = 0;
    return done;
}

static bool write_companions(const struct paraver_request *request, const struct paraver_objects *objects,
                             const struct paraver_types *types, struct error *error)
{
    struct buffer text = {0};
    paraver_types_describe(types, &text);
    bool done = write_beside(request, "pcf", &text, error);
    paraver_objects_names(objects, &text);
    done = done && write_beside(request, "row", &text, error);
    for (const struct asset *asset = assets; done && asset->name; asset++) {
        char *extension = paraver_view_make(asset, types, &text);
        done = !extension || write_beside(request, extension, &text, error);
        free(extension);
    }
    free(text.data);
    return done;
}

bool paraver_write(const struct paraver_request *request, struct error *error)
{
    struct paraver_objects objects;
    struct paraver_types types;
    paraver_objects_open(&objects, request);
    paraver_types_open(&types, request);
    paraver_objects_warn(&objects, request->reporter);
    /* The trace comes first, because only reading it all tells which of EAR's events there are. */
    bool done = write_trace(request, &objects, &types, error);
    paraver_types_sort(&types);
    done = done && write_companions(request, &objects, &types, error);
    if (done)
        paraver_types_warn(&types, request->reporter);
    paraver_types_close(&types);
    paraver_objects_close(&objects);
    return done;
}
