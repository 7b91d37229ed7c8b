/* The course of a run over all its nodes: EAR's phases, and the changes of frequency that EAR made. */
#ifndef EARVIZ_COURSE_H
#define EARVIZ_COURSE_H

#include "replay/analysis/grid.h"

/* A time in which most lanes were in one phase. */
struct course_phase {
    int64_t from_ms, to_ms;
    int phase; /* a value of EVENT_PHASE */
};

/* The changes of frequency within one column. */
struct course_change {
    uint64_t count;
    int64_t first_ms, last_ms;
    double min_khz, max_khz; /* the new frequencies */
    size_t track;            /* of the first */
};

struct course {
    ARRAY(struct course_phase) phases; /* in order; those shorter than a column join the one before */
    struct course_change *changes;     /* one for each column; most have a count of 0 */
};

/* A lane without events of new frequencies has the changes that its samples show. */
void course_compute(struct course *course, const struct grid_tracks *tracks, struct grid_window window);
void course_destroy(struct course *course);

#endif
