/* How a rule turns what it sees in a step into a finding. For the rules. */
#ifndef EARVIZ_VERDICT_H
#define EARVIZ_VERDICT_H

#include "replay/analysis/digest.h"
#include "replay/base/quantity.h"

struct inquiry {
    const struct step *step;
    const struct thresholds *limits;
    const struct digest *nodes; /* step->group.node_count of them */
    struct binning binning;
    double energy_j;    /* of the step */
    bool *throttled;    /* by node */
    double explained_j; /* MPI waiting that was put down to a slow node */
};

struct verdict {
    struct finding finding;
    char *evidence; /* of the worst place */
    size_t worst;
    double worst_weight;
};

/*
 * Adds a place, in the order of the nodes. The evidence goes on from the place's name, and is kept only for
 * the dearest place, or the longest if `energy_j` is NaN.
 */
PRINTF_LIKE(6, 7)
void verdict_add(struct verdict *verdict, const struct digest *node, int gpu, const struct spell *when,
                 double energy_j, const char *evidence, ...);

/* A duration for a finding's text: in whole minutes from ten on. */
struct phrase rough_duration(double seconds);

/* Rules that look at one node at a time. */
void rule_idle_gpu(struct inquiry *inquiry, struct verdict *verdict);
void rule_weak_gpu(struct inquiry *inquiry, struct verdict *verdict);
void rule_mpi_wait(struct inquiry *inquiry, struct verdict *verdict);
void rule_busy_wait(struct inquiry *inquiry, struct verdict *verdict);
void rule_memory_bound(struct inquiry *inquiry, struct verdict *verdict);
void rule_io_stall(struct inquiry *inquiry, struct verdict *verdict);
void rule_unfinished(struct inquiry *inquiry, struct verdict *verdict);
void rule_sensor(struct inquiry *inquiry, struct verdict *verdict);

/* Rules that compare nodes. */
void rule_throttle(struct inquiry *inquiry, struct verdict *verdict);
void rule_straggler(struct inquiry *inquiry, struct verdict *verdict);
void rule_gap(struct inquiry *inquiry, struct verdict *verdict);

/* Applies every rule to a step. */
void findings_seek(struct findings *findings, struct inquiry *inquiry);
void findings_rank(struct findings *findings);
void findings_destroy(struct findings *findings);

#endif
