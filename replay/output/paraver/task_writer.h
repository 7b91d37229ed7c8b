/*
 * Writes one task's records, a few at a time, so that all tasks can be merged by time.
 *
 * Views give an interval the value of the next event, so a sample stands at the end of the time it covers,
 * and zeros stand where the task starts and where a gap ends.
 */
#ifndef EARVIZ_TASK_WRITER_H
#define EARVIZ_TASK_WRITER_H

#include "replay/output/paraver/coarse_samples.h"
#include "replay/output/paraver/column_layout.h"
#include "replay/output/paraver/paraver_marks.h"
#include "replay/output/paraver/paraver_types.h"
#include "replay/output/paraver/trace_buffer.h"

/* What the writers of a trace share. */
struct paraver_trace {
    struct paraver_frame frame;
    const struct coarse_samples *coarse; /* NULL: every sample is written */
    struct paraver_types *types;
    struct trace_buffer buffer;
    struct hash_table layouts; /* for column_layouts_destroy, once all writers are closed */
    bool one_per_line, without_events;
    uint64_t events_left_out; /* of types that have no id */
};

/* The most bytes that a task's sample takes, and its zeros at the start or after a gap. */
struct task_bounds {
    size_t sample_bytes, zeros_bytes;
};

struct task_bounds task_writer_bounds(struct paraver_trace *trace, const struct paraver_task *task);

struct task_writer;

/* Writes the records of the task's first instant, its from_ms, and starts to read the lane. */
struct task_writer *task_writer_open(struct paraver_trace *trace, const struct paraver_task *task);
void task_writer_close(struct task_writer *writer);

/* The time of the next records. */
int64_t task_writer_due_ms(const struct task_writer *writer);

/*
 * Load a writer, and then its next sample, into the processor's cache, from which hundreds of other writers
 * have pushed them since it last wrote. NULL is allowed.
 */
void task_writer_prefetch(const struct task_writer *writer);
void task_writer_prefetch_sample(const struct task_writer *writer);

/* Writes the next sample or event, or the end of the task. False after the end. */
bool task_writer_write_next(struct task_writer *writer);

/* A mark outside the frame is written at its edge. */
void paraver_write_mark(struct paraver_trace *trace, const struct paraver_mark *mark);

#endif
