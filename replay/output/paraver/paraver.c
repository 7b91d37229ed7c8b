#include "replay/output/paraver/paraver.h"

#include "replay/output/paraver/merge/merged_files.h"
#include "replay/output/paraver/paraver_views.h"
#include "replay/output/paraver/task_writer.h"

#include <inttypes.h>

enum { WRITES_BETWEEN_PROGRESS = 4096 };

/* A task in the heap. Its writer exists only while it runs, so consecutive job steps reuse the memory. */
struct merged_task {
    int64_t due_ms;
    const struct paraver_task *task;
    struct task_writer *writer; /* NULL until it starts */
};

static bool comes_before(const struct merged_task *a, const struct merged_task *b)
{
    return (a->due_ms < b->due_ms) | ((a->due_ms == b->due_ms) & (a->task < b->task));
}

static void sift_down(struct merged_task *heap, size_t count, size_t at)
{
    struct merged_task moved = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && comes_before(&heap[child + 1], &heap[child]);
        if (!comes_before(&heap[child], &moved))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

/* The earlier child of the root nearly always comes next, and one of its own children soon after. */
static void prefetch_next_tasks(const struct merged_task *heap, size_t count)
{
    if (count < 7)
        return;
    size_t next = 1 + comes_before(&heap[2], &heap[1]);
    task_writer_prefetch(heap[2 * next + 1].writer);
    task_writer_prefetch(heap[2 * next + 2].writer);
    task_writer_prefetch_sample(heap[next].writer);
}

/* Writes the earliest task's next records, and returns how many tasks are left. */
static size_t write_earliest(struct paraver_trace *trace, struct merged_task *heap, size_t count)
{
    prefetch_next_tasks(heap, count);
    if (!heap->writer) {
        heap->writer = task_writer_open(trace, heap->task);
    } else if (!task_writer_write_next(heap->writer)) {
        task_writer_close(heap->writer);
        *heap = heap[--count];
        sift_down(heap, count, 0);
        return count;
    }
    heap->due_ms = task_writer_due_ms(heap->writer);
    sift_down(heap, count, 0);
    return count;
}

/* Copies the application's records, if there are any, up to a Unix time. */
static void copy_records(struct paraver_trace *trace, struct record_copier *copier, int64_t time_ms)
{
    if (copier->records)
        record_copier_run(
            copier, &trace->buffer,
            paraver_time(&trace->frame, MIN_OF(MAX_OF(time_ms, trace->frame.from_ms), trace->frame.to_ms)));
}

static void write_mark(struct paraver_trace *trace, struct record_copier *copier,
                       const struct paraver_mark *mark)
{
    copy_records(trace, copier, mark->time_ms);
    paraver_write_mark(trace, mark);
}

static void write_records(struct paraver_trace *trace, const struct paraver_objects *objects,
                          const struct paraver_request *request)
{
    static const char task[] = "writing the trace";
    struct paraver_marks marks = paraver_marks_make(objects, request->findings, request->regions);
    size_t count = objects->task_count;
    struct merged_task *heap = memory_zeroed(count, sizeof *heap);
    for (size_t i = 0; i < count; i++)
        heap[i] = (struct merged_task){.due_ms = objects->tasks[i].from_ms, .task = &objects->tasks[i]};
    for (size_t i = count / 2; i > 0; i--)
        sift_down(heap, count, i - 1);

    uint64_t total = paraver_time(&trace->frame, trace->frame.to_ms) + 1;
    struct record_copier copier = {.records = request->app_records};
    size_t marked = 0;
    for (uint64_t writes = 1; count > 0 && !trace->buffer.failed; writes++) {
        while (marked < marks.count && marks.items[marked].time_ms < heap->due_ms)
            write_mark(trace, &copier, &marks.items[marked++]);
        if (writes % WRITES_BETWEEN_PROGRESS == 0)
            reporter_progress(request->reporter, task, paraver_time(&trace->frame, heap->due_ms), total);
        copy_records(trace, &copier, heap->due_ms);
        count = write_earliest(trace, heap, count);
    }
    while (marked < marks.count)
        write_mark(trace, &copier, &marks.items[marked++]);
    record_copier_run(&copier, &trace->buffer, UINT64_MAX);
    reporter_progress(request->reporter, task, total, total);
    for (size_t i = 0; i < count; i++)
        task_writer_close(heap[i].writer);
    column_layouts_destroy(&trace->layouts);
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
    struct paraver_trace trace = {.frame = request->frame,
                                  .coarse = request->coarse,
                                  .types = types,
                                  .one_per_line = request->classic,
                                  .without_events = request->without_events};
    trace_buffer_open(&trace.buffer, stream, request->compressed);
    struct buffer header = {0};
    (request->frame.app ? merged_header : paraver_objects_header)(objects, &header);
    trace_buffer_put(&trace.buffer, header.data);
    free(header.data);
    write_records(&trace, objects, request);
    trace_buffer_close(&trace.buffer);
    if (trace.events_left_out > 0)
        reporter_say(request->reporter, REPORT_WARNING,
                     "the trace leaves out %" PRIu64
                     " event%s with a type of %d or more, which EAR does not have",
                     trace.events_left_out, text_plural(trace.events_left_out),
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

static bool write_labels_and_views(const struct paraver_request *request,
                                   const struct paraver_objects *objects, const struct paraver_types *types,
                                   struct error *error)
{
    struct buffer text = {0};
    paraver_types_describe(types, &text);
    bool done = write_beside(request, "pcf", &text, error);
    (request->frame.app ? merged_names : paraver_objects_names)(objects, &text);
    done = done && write_beside(request, "row", &text, error);
    for (const struct asset *asset = assets; done && asset->name; asset++) {
        char *extension = paraver_view_make(asset, objects, types, &text);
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
    paraver_objects_open(&objects, request->job, &request->frame, &request->slots, request->classic);
    paraver_types_open(&types, request->job, &request->slots, request->findings, &request->frame,
                       request->coarse != NULL);
    paraver_types_add_regions(&types, request->regions);
    paraver_objects_warn(&objects, request->reporter);
    /* The trace comes first, because only reading it all tells which of EAR's events there are. */
    bool done = write_trace(request, &objects, &types, error);
    paraver_types_sort(&types);
    done = done && write_labels_and_views(request, &objects, &types, error);
    if (done)
        paraver_types_warn(&types, request->reporter);
    paraver_types_close(&types);
    paraver_objects_close(&objects);
    return done;
}
