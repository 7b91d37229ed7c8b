/* EAR's phases over all nodes of a job, and the changes of frequency that EAR made. */
#ifndef EARVIZ_PHASES_H
#define EARVIZ_PHASES_H

#include "replay/analysis/bins/grid.h"
#include "replay/analysis/pass/pass.h"

/* A time in which most lanes were in one phase. */
struct phase_interval {
    int64_t from_ms, to_ms;
    int phase; /* a value of EVENT_PHASE */
};

/* The changes of frequency within one column. */
struct frequency_change {
    uint64_t count;
    int64_t first_ms, last_ms;
    double min_khz, max_khz; /* the new frequencies */
    size_t track;            /* of the first */
};

struct phases {
    ARRAY(struct phase_interval) phases; /* in order; those shorter than a column join the one before */
    struct frequency_change *changes;    /* one for each column; most have a count of 0 */
    const struct grid_tracks *tracks;
    struct grid_window window;
};

/*
 * A lane without events of new frequencies has the changes that its samples show. To see one at the window's
 * very start, the pass must begin a millisecond earlier.
 */
void phases_add_to_pass(struct pass *pass, struct phases *phases, const struct grid_tracks *tracks,
                        struct grid_window window);
void phases_destroy(struct phases *phases);

#endif
