/*
 * Findings and regions as events. One type holds the number of the innermost region. Each kind of finding has
 * a type that holds its number while it applies and 0 afterwards; one more type holds the number of the
 * costliest kind that applies, so that a single window shows them all.
 */
#ifndef EARVIZ_PARAVER_MARKS_H
#define EARVIZ_PARAVER_MARKS_H

#include "replay/analysis/findings/finding.h"
#include "replay/model/job/regions.h"
#include "replay/output/paraver/paraver_objects.h"

struct paraver_mark {
    int64_t time_ms;
    size_t order; /* among the marks of one instant */
    const struct paraver_task *task;
    unsigned thread; /* from 0 */
    uint32_t type, value;
};

struct paraver_marks {
    struct paraver_mark *items;
    size_t count, capacity;
};

/* The marks in time order. Free their items. */
struct paraver_marks paraver_marks_make(const struct paraver_objects *objects,
                                        const struct findings *findings, const struct regions *regions);

#endif
