/* One job against its fleet: which jobs are nearest, and what the more efficient ones do differently. */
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

/* What the outputs show: a fleet, and a comparison for each job that -j names. */
struct fleet_report {
    const struct fleet *fleet;
    ARRAY(struct job_comparison) comparisons;
    struct texts unmarked; /* why the others have none: "job 7 is not in this fleet" */
    struct facts carbon;   /* the factors, carbon and cost of the energy in all */
    const char *title;
};

/* Adds a comparison for each step of the selection's jobs. It is an error if all are missing or filtered out.
 */
MUST_CHECK bool fleet_report_compare(struct fleet_report *report, const struct selection *selection,
                                     struct error *error);
void fleet_report_destroy(struct fleet_report *report);

#endif
