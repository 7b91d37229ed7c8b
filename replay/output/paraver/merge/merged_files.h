/* The parts of a merged trace: the application's own, with the job's applications after its last. */
#ifndef EARVIZ_MERGED_FILES_H
#define EARVIZ_MERGED_FILES_H

#include "replay/output/paraver/paraver_objects.h"
#include "replay/output/paraver/trace_buffer.h"

/* These append the first line of the .prv file, and the text of the .row file. */
void merged_header(const struct paraver_objects *objects, struct buffer *text);
void merged_names(const struct paraver_objects *objects, struct buffer *text);

/* What to add to our event ids so that none is the application's. 0 if there is no room for them. */
uint32_t merged_id_offset(const struct app_trace *trace);

/* Copies the application's records into the trace, between ours. */
struct record_copier {
    struct app_records *records; /* NULL once all are copied, or if nothing is merged */
    bool waiting;                /* the current record is not copied yet */
};

/* Copies those up to a time, in the trace's unit. */
void record_copier_run(struct record_copier *copier, struct trace_buffer *buffer, uint64_t time);

#endif
