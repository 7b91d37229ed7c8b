/* One job against its fleet: who is nearest, and what the more efficient ones do differently. */
#ifndef EARVIZ_FLEET_MARK_H
#define EARVIZ_FLEET_MARK_H

#include "replay/analysis/fleet.h"

enum { MARK_MOST_NEAREST = 5 };

struct neighbour {
    uint32_t job;
    double distance;
};

struct mark {
    uint32_t job;
    struct neighbour nearest[MARK_MOST_NEAREST]; /* the nearest first */
    size_t nearest_count;

    /* The better ones: those of its cluster's most efficient quarter that beat it. */
    size_t better_count;
    double better_efficiency; /* their median */
    struct texts differences; /* "CPU frequency: 2.00 GHz against its 2.40 GHz", the clearest first */
};

void mark_compute(struct mark *mark, const struct fleet *fleet, size_t job);
void mark_destroy(struct mark *mark);

#endif
