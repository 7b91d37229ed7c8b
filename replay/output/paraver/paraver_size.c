#include "replay/output/paraver/paraver_size.h"

#include "replay/analysis/bins/resampler.h"
#include "replay/model/job/regions.h"
#include "replay/output/paraver/task_writer.h"

enum {
    MEASURED_TASKS = 16,
    MEASURED_SAMPLES = 32,
    USUAL_EVENT_BYTES = 40,
    MOST_EVENT_BYTES = 80,   /* a record of one event or state */
    MOST_RECORDS_A_TASK = 8, /* besides samples and events: its state, start and end, and the header's part */
    MARKS_A_PLACE = 4,
    EVENTS_PART = 4, /* EAR's events may take one part in this many of a trace that must fit */
};

/* A trace that is never written. */
struct trace_draft {
    struct findings findings;
    struct paraver_objects objects;
    struct paraver_types types;
    struct paraver_trace trace;
    struct task_bounds *bounds; /* by task */
    uint64_t event_count;
};

static void draft_open(struct trace_draft *draft, const struct paraver_request *request)
{
    *draft = (struct trace_draft){0};
    paraver_objects_open(&draft->objects, request->job, &request->frame, &request->slots, request->classic);
    paraver_types_open(&draft->types, request->job, &request->slots, &draft->findings, &request->frame,
                       false);
    draft->trace = (struct paraver_trace){.frame = request->frame,
                                          .types = &draft->types,
                                          .one_per_line = request->classic,
                                          .without_events = true};
    draft->bounds = memory_zeroed(draft->objects.task_count, sizeof *draft->bounds);
    for (size_t i = 0; i < draft->objects.task_count; i++) {
        draft->bounds[i] = task_writer_bounds(&draft->trace, &draft->objects.tasks[i]);
        draft->event_count += draft->objects.tasks[i].lane->events.count;
    }
}

static void draft_close(struct trace_draft *draft)
{
    free(draft->bounds);
    column_layouts_destroy(&draft->trace.layouts);
    paraver_types_close(&draft->types);
    paraver_objects_close(&draft->objects);
}

/* How long real samples are, as a part of their bound. They come from the middle of some tasks. */
static double measure_samples(struct trace_draft *draft)
{
    struct trace_buffer *buffer = &draft->trace.buffer;
    trace_buffer_open(buffer, NULL, false);
    double written = 0;
    double bound = 0;
    size_t count = draft->objects.task_count;
    for (size_t i = 0; i < count; i += count / MEASURED_TASKS + 1) {
        struct paraver_task task = draft->objects.tasks[i];
        task.from_ms += (task.to_ms - task.from_ms) / 2;
        struct task_writer *writer = task_writer_open(&draft->trace, &task);
        for (unsigned sample = 0; sample < MEASURED_SAMPLES; sample++) {
            buffer->at = buffer->start;
            if (!task_writer_write_next(writer))
                break;
            written += (double)(buffer->at - buffer->start);
            bound += (double)draft->bounds[i].sample_bytes;
        }
        task_writer_close(writer);
    }
    trace_buffer_close(buffer);
    return bound > 0 ? written / bound : 1;
}

static uint64_t count_intervals(const struct trace_draft *draft, const struct paraver_task *task,
                                int64_t every_ms)
{
    return task->lane->loops.count == 0
               ? 0
               : resampler_interval_count(draft->trace.frame.from_ms, every_ms, task->from_ms, task->to_ms);
}

uint64_t paraver_size_estimate(const struct paraver_request *request, int64_t every_ms, uint64_t least_bytes)
{
    struct trace_draft draft;
    draft_open(&draft, request);
    double samples_bound = 0;
    double other_bytes = (double)paraver_size_of_regions(request);
    for (size_t i = 0; i < draft.objects.task_count; i++) {
        const struct paraver_task *task = &draft.objects.tasks[i];
        const struct lane *lane = task->lane;
        double selected =
            (double)(task->to_ms - task->from_ms + 1) / (double)(lane->end_ms - lane->start_ms + 1);
        double samples = every_ms > 0 ? (double)count_intervals(&draft, task, every_ms)
                                      : (double)lane->loops.count * selected;
        samples_bound += samples * (double)draft.bounds[i].sample_bytes;
        other_bytes +=
            (double)lane->events.count * selected * USUAL_EVENT_BYTES + (double)draft.bounds[i].zeros_bytes;
    }
    bool may_be_over = samples_bound + other_bytes > (double)least_bytes;
    double bytes = may_be_over ? samples_bound * measure_samples(&draft) + other_bytes : 0;
    draft_close(&draft);
    return (uint64_t)MIN_OF(bytes, 1e19);
}

/* Each interval may have a gap, and so zeros before its sample. */
static double coarse_bound(const struct trace_draft *draft, int64_t every_ms)
{
    double bytes = 0;
    for (size_t i = 0; i < draft->objects.task_count; i++) {
        const struct task_bounds *bounds = &draft->bounds[i];
        double intervals = (double)count_intervals(draft, &draft->objects.tasks[i], every_ms);
        bytes += intervals * (double)(bounds->sample_bytes + bounds->zeros_bytes) +
                 (double)bounds->zeros_bytes + MOST_RECORDS_A_TASK * MOST_EVENT_BYTES;
    }
    return bytes;
}

/* The round intervals in turn: these, and then twice the last. */
static int64_t next_interval_ms(int64_t every_ms)
{
    static const int64_t minutes[] = {1, 2, 3, 5, 10, 15, 20, 30, 60, 120, 180, 240, 360, 480, 720, 1440};
    for (size_t i = 0; i < COUNT_OF(minutes); i++)
        if (minutes[i] * 60000 > every_ms)
            return minutes[i] * 60000;
    return 2 * every_ms;
}

struct paraver_fit paraver_size_fit(const struct paraver_request *request, uint64_t bytes)
{
    struct trace_draft draft;
    draft_open(&draft, request);
    uint64_t event_bytes = draft.event_count * MOST_EVENT_BYTES;
    struct paraver_fit fit = {.without_events = event_bytes > bytes / EVENTS_PART};
    double bound;
    do {
        fit.every_ms = next_interval_ms(fit.every_ms);
        bound = coarse_bound(&draft, fit.every_ms) + (double)(fit.without_events ? 0 : event_bytes);
    } while (bound > (double)bytes && fit.every_ms < request->frame.to_ms - request->frame.from_ms);
    draft_close(&draft);
    fit.bytes = (uint64_t)bound;
    return fit.bytes <= bytes ? fit : (struct paraver_fit){0};
}

uint64_t paraver_size_of_regions(const struct paraver_request *request)
{
    const struct group *group = &request->job->group;
    double spans = 0;
    for (size_t i = 0; request->regions && i < group->lane_count; i++) {
        const struct lane *lane = group->lanes[i];
        size_t own;
        size_t common;
        regions_on_node(request->regions, (uint32_t)lane->node_index, &own);
        regions_on_node(request->regions, REGION_ALL_NODES, &common);
        spans += (double)(own + common) * (double)(lane->to_ms - lane->from_ms + 1) /
                 (double)(group->to_ms - group->from_ms + 1);
    }
    return (uint64_t)(2 * spans * USUAL_EVENT_BYTES);
}

uint64_t paraver_size_of_findings(const struct findings *findings)
{
    uint64_t places = 0;
    for (size_t i = 0; i < findings->count; i++)
        places += findings->items[i].places.count;
    return places * MARKS_A_PLACE * MOST_EVENT_BYTES;
}
