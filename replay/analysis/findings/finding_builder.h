/* How a rule turns what it sees in a step into a finding. For the rules. */
#ifndef EARVIZ_FINDING_BUILDER_H
#define EARVIZ_FINDING_BUILDER_H

#include "replay/analysis/findings/finding.h"
#include "replay/analysis/findings/node_usage.h"
#include "replay/analysis/summary/job_energy.h"
#include "replay/base/quantity.h"

struct rule_input {
    const struct step *step;
    const struct thresholds *limits;
    const struct node_stats *nodes; /* step->group.node_count of them */
    struct binning binning;
    const struct job_energy *energy;
    const struct node_history *histories; /* by the job's nodes */

    /* The rest is set while the rules are applied. */
    struct node_usage *uses;     /* by the step's nodes */
    bool *throttled;             /* likewise */
    double explained_j;          /* MPI waiting that was put down to a slow node */
    const char *possible_writer; /* a node that the others waited for, perhaps in I/O that is not recorded */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the first use declares it */
#define EACH_NODE(node)                                                                                     \
    for (const struct node_stats *node = input->nodes; node < input->nodes + input->step->group.node_count; \
         node++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline const struct node_usage *use_of(const struct rule_input *input, const struct node_stats *node)
{
    return &input->uses[node - input->nodes];
}

static inline const struct node_history *history_of(const struct rule_input *input,
                                                    const struct node_stats *node)
{
    return &input->histories[node->lanes[0]->node_index];
}

static inline const struct energy *energy_of_step(const struct rule_input *input)
{
    return &input->energy->steps[input->step - input->step->job->steps].energy;
}

static inline double mean_evidence(const struct interval_sum *sum)
{
    return sum->evidence / sum->seconds;
}

static inline double time_share(const struct interval_sum *sum, const struct node_stats *node)
{
    return sum->seconds / (node->all.seconds + node->gap_s);
}

struct finding_builder {
    struct finding finding;
    char *evidence; /* of the worst place */
    size_t worst;
    double worst_weight;
    bool worst_is_broken; /* its time is several stretches */
    struct buffer note;   /* sentences that a rule adds to the text */
};

/*
 * Adds a place, in the order of the nodes. The evidence goes on from the place's name, and is kept only for
 * the place with the most energy, or the longest if `energy_j` is NaN.
 */
PRINTF_LIKE(6, 7)
void finding_builder_add(struct finding_builder *builder, const struct node_stats *node, int gpu,
                         const struct interval_sum *when, double energy_j, const char *evidence, ...);

/* Writes the text of a finding that has a place, up to its price and without the note. */
void finding_builder_describe(const struct finding_builder *builder, const struct rule_input *input,
                              struct buffer *text);

/* A duration for a finding's text: in whole minutes from ten on. */
struct phrase rough_duration(double seconds);

#endif
