/* Which of a view's jobs were on a node at the same time. */
#ifndef EARVIZ_TENANCY_H
#define EARVIZ_TENANCY_H

#include "replay/model/job/runs.h"

/* One run of a job on one node. */
struct tenancy {
    const char *node, *user;
    size_t job; /* its place in the view */
    int64_t from_ms, to_ms;
    int64_t latest_ms; /* the latest end of this and the earlier tenancies of the node */
    unsigned cpus;     /* that the job was granted there; 0 if unknown */
    bool under_earl;
    bool goes_on; /* the job still reports there; set only for jobs that are followed */
    uint8_t gpus; /* a bit for each in its records */
};

struct tenancies {
    struct tenancy *items;
    size_t count, capacity;
};

/* Adds those of a job on a node, whose lanes these are. A job without known times has none. */
void tenancies_add(struct tenancies *tenancies, size_t job, struct lane *const *lanes, size_t count,
                   const struct run *runs, size_t run_count);

/* Call it when all are added. */
void tenancies_sort(struct tenancies *tenancies);

/* Neighbouring items that include all of the node's that reach into a time. Returns their number. */
size_t tenancies_find(const struct tenancies *tenancies, const char *node, int64_t from_ms, int64_t to_ms,
                      const struct tenancy **first);

#endif
