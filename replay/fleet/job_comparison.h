/* One job against its fleet: who is nearest, and what the more efficient ones do differently. */
#ifndef EARVIZ_JOB_COMPARISON_H
#define EARVIZ_JOB_COMPARISON_H

#include "replay/fleet/fleet.h"

enum { COMPARISON_MOST_NEAREST = 5 };

struct neighbour {
    uint32_t job;
    double distance;
};

struct job_comparison {
    uint32_t job;
    struct neighbour nearest[COMPARISON_MOST_NEAREST]; /* the nearest first */
    size_t nearest_count;

    /* The better ones: those of its cluster's most efficient quarter that beat it. */
    size_t better_count;
    double better_efficiency; /* their median */
    struct texts differences; /* "CPU frequency: 2.00 GHz against its 2.40 GHz", the clearest first */
};

void job_comparison_compute(struct job_comparison *mark, const struct fleet *fleet, size_t job);
void job_comparison_destroy(struct job_comparison *mark);

#endif
