/*
 * When a job ran. A requeued job has several runs with waits between them, and a job id that the scheduler
 * used again stands for several jobs. For view.c.
 */
#ifndef EARVIZ_RUNS_H
#define EARVIZ_RUNS_H

#include "replay/model/lane.h"

struct run {
    int64_t from_ms, to_ms;
    bool starts_job; /* it is the first, or too unlike the one before to be of the same job */
};

struct runs {
    struct run *items; /* in order, and apart */
    size_t count, capacity;
};

/*
 * Finds the runs of the described lanes of one job id, which are ordered by step and node. First it gives the
 * untimed lanes a place: a step follows the earlier steps on its nodes.
 */
void runs_find(struct runs *runs, struct lane *const *lanes, size_t count);

#endif
