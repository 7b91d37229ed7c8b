/*
 * One task's records, written a step at a time so that all tasks can be merged by time.
 *
 * Views give an interval the value of the next event, so a sample stands at the end of the time it covers,
 * and zeros stand where the task starts and where a gap ends.
 */
#ifndef EARVIZ_PARAVER_TRACK_H
#define EARVIZ_PARAVER_TRACK_H

#include "replay/output/paraver/paraver_marks.h"
#include "replay/output/paraver/paraver_sink.h"
#include "replay/output/paraver/paraver_types.h"

/* What the tracks of a trace share. */
struct paraver_writer {
    const struct job *job;
    struct paraver_types *types;
    struct paraver_sink sink;
    struct hash_table layouts; /* for paraver_forget_layouts, once all tracks are closed */
    bool one_per_line;
    uint64_t events_left_out; /* of types that have no id */
};

void paraver_forget_layouts(struct paraver_writer *writer);

struct paraver_track;

/* Writes the records of the task's first instant, its lane's from_ms, and starts to read the lane. */
struct paraver_track *paraver_track_open(struct paraver_writer *writer, const struct paraver_task *task);
void paraver_track_close(struct paraver_track *track);

/* When the next step is due. */
int64_t paraver_track_due_ms(const struct paraver_track *track);

/*
 * Hints that a track, if not NULL, has its turn soon, or next. Since its last one, hundreds of others have
 * pushed it out of the cache.
 */
void paraver_track_expect_soon(const struct paraver_track *track);
void paraver_track_expect_next(const struct paraver_track *track);

/* Writes the next step. False if that was the last. */
bool paraver_track_step(struct paraver_track *track);

void paraver_write_mark(struct paraver_writer *writer, const struct paraver_mark *mark);

#endif
