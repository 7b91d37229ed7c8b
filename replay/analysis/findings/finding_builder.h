/* How a rule turns what it sees in a step into a finding. For the rules. */
#ifndef EARVIZ_FINDING_BUILDER_H
#define EARVIZ_FINDING_BUILDER_H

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
 * the dearest place, or the longest if `energy_j` is NaN.
 */
PRINTF_LIKE(6, 7)
void finding_builder_add(struct finding_builder *builder, const struct node_stats *node, int gpu,
                         const struct interval_sum *when, double energy_j, const char *evidence, ...);

/* A duration for a finding's text: in whole minutes from ten on. */
struct phrase rough_duration(double seconds);

/* Rules that look at one node at a time. */
void rule_idle_gpu(struct rule_input *input, struct finding_builder *builder);
void rule_weak_gpu(struct rule_input *input, struct finding_builder *builder);
void rule_mpi_wait(struct rule_input *input, struct finding_builder *builder);
void rule_busy_wait(struct rule_input *input, struct finding_builder *builder);
void rule_memory_bound(struct rule_input *input, struct finding_builder *builder);
void rule_io_stall(struct rule_input *input, struct finding_builder *builder);
void rule_unfinished(struct rule_input *input, struct finding_builder *builder);
void rule_sensor(struct rule_input *input, struct finding_builder *builder);

/* Rules that compare nodes. */
void rule_throttle(struct rule_input *input, struct finding_builder *builder);
void rule_straggler(struct rule_input *input, struct finding_builder *builder);
void rule_gap(struct rule_input *input, struct finding_builder *builder);

/* Applies every rule to a step. */
void findings_apply_rules(struct findings *findings, struct rule_input *input);
void findings_rank(struct findings *findings);
void findings_destroy(struct findings *findings);

#endif
