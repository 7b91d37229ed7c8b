/* How a rule turns what it sees in a step into a finding. For the rules. */
#ifndef EARVIZ_FINDING_BUILDER_H
#define EARVIZ_FINDING_BUILDER_H

#include "replay/analysis/findings/finding.h"
#include "replay/analysis/summary/node_stats.h"
#include "replay/base/quantity.h"

struct rule_input {
    const struct step *step;
    const struct thresholds *limits;
    const struct node_stats *nodes; /* step->group.node_count of them */
    struct binning binning;
    double energy_j;    /* of the step */
    bool *throttled;    /* by node */
    double explained_j; /* MPI waiting that was put down to a slow node */
};

struct finding_builder {
    struct finding finding;
    char *evidence; /* of the worst place */
    size_t worst;
    double worst_weight;
};

/*
 * Adds a place, in the order of the nodes. The evidence goes on from the place's name, and is kept only for
 * the place with the most energy, or the longest if `energy_j` is NaN.
 */
PRINTF_LIKE(6, 7)
void finding_builder_add(struct finding_builder *builder, const struct node_stats *node, int gpu,
                         const struct interval_sum *when, double energy_j, const char *evidence, ...);

/* The text of a finding that has a place, for free(). */
char *finding_builder_describe(const struct finding_builder *builder, const struct rule_input *input);

/* A duration for a finding's text: in whole minutes from ten on. */
struct phrase rough_duration(double seconds);

#endif
