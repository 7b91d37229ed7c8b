/*
 * The evidence of a job's energy on one node, as claims. A claim is one measurement of one stretch of time:
 * an application under EARL, with its loops and its record, or what the node daemon measured of a step.
 */
#ifndef EARVIZ_CLAIMS_H
#define EARVIZ_CLAIMS_H

#include "replay/analysis/ledger/occupancy.h"
#include "replay/analysis/ledger/reading.h"

/* At each moment the claims of the first rank present have the node. */
enum claim_rank {
    RANK_OWN,   /* EARL's, and the daemon's of a step without EARL */
    RANK_STEP,  /* the daemon's of a step in which EARL measured */
    RANK_BATCH, /* the daemon's of the whole job */
};

enum claim_samples {
    SAMPLES_NONE,
    SAMPLES_MEASURE, /* they give the power, and the record covers what they leave out */
    SAMPLES_SHAPE,   /* they are of the whole node, and only spread the record's energy over time */
};

struct claim {
    const struct lane *lane;
    int64_t begin_ms, end_ms;
    enum claim_rank rank;
    enum claim_samples samples;
    bool by_earl, has_meter;
    bool has_record;      /* with a usable power */
    bool record_spans_it; /* the record's duration is that of the claim, so it can vouch for holes */
    bool repeats_earl;    /* the daemon copied EARL's power, as it does on a shared node */
    bool uses_mpi, has_start;
    double reported_s; /* the record's duration */
    struct reading record;
    double rounding_s, unseen_s; /* as in struct ledger_entry */

    /* Set by sharing.h. */
    int64_t weight;
    const struct occupancy *step_occupancy;
    enum { DECAY_UNKNOWN, DECAY_ABSENT, DECAY_PRESENT } decay; /* of a share that the records do not give */

    /* Set by reconcile.h. */
    double scale;            /* of its power */
    double whole_record_w;   /* of a bound, whose `record` becomes what the others leave of it */
    double mean_sample_w;    /* with SAMPLES_SHAPE */
    unsigned doubts, proofs; /* to add to its readings', and to take from them */
};

struct claims {
    struct claim *items; /* lane after lane, and a lane's by time */
    size_t count, capacity;
    size_t *first_of_lane;  /* by lane->node_place; one more than there are lanes */
    struct claim **by_step; /* by step; EARL's first, and then by time */
};

void claims_gather(struct claims *claims, const struct job_node *node, const struct thresholds *thresholds);
void claims_destroy(struct claims *claims);

/* The end of the claims in by_step that are of the same step as that at `first`. */
size_t claims_step_end(const struct claims *claims, size_t first);

#endif
