/* Sums of the ledger's entries, how well they are known, and the keys that they give a row. */
#ifndef EARVIZ_ENERGY_H
#define EARVIZ_ENERGY_H

#include "replay/analysis/ledger/entry.h"
#include "replay/model/facts.h"

/*
 * The smallest whole that a sum is made of. Applications side by side each have a modelled part of their
 * step, and steps side by side of their job, though the step or the job is measured.
 */
enum energy_scope { SCOPE_OF_APPS, SCOPE_OF_STEPS, SCOPE_OF_JOBS, ENERGY_SCOPES };

/* All zero bytes are no energy. Times are summed over nodes. */
struct energy {
    double total_j, domains_j[ENERGY_DOMAINS], gflop;
    double doubts_j[DOUBT_COUNT];
    double loops_j, loops_s;
    struct {
        double covered_s, rounding_s, unseen_s;
    } times[ENERGY_SCOPES];
    double yielded_s;
    int64_t first_ms, last_ms; /* 0 while there is no entry */
    unsigned bases;
};

void energy_add(struct energy *energy, const struct ledger_entry *entry);
void energy_merge(struct energy *energy, const struct energy *other);

/* The time that a sum should cover. */
struct energy_extent {
    enum energy_scope scope;
    double duration_s;
    double node_s; /* nodes times duration */
    double held_s; /* the same, with only the time in which each node was in use */
    size_t nodes;
};

/* From the best known to the worst. */
enum energy_quality {
    QUALITY_MEASURED,
    QUALITY_SHARE,
    QUALITY_SHARED_NODE,
    QUALITY_ESTIMATED,
    QUALITY_LOWER_BOUND
};

/* As energy_quality has them: "measured", "share", "shared-node", "estimated" and "lower-bound". */
const char *energy_quality_name(enum energy_quality quality);

/* The weakest quality that matters to the sum. */
enum energy_quality energy_quality(const struct energy *energy, const struct energy_extent *extent);

/* The share of the extent that the sum accounts for. */
double energy_coverage(const struct energy *energy, const struct energy_extent *extent);

/* Adds the keys of energy, quality, coverage, mean power and work. */
void energy_add_facts(const struct energy *energy, const struct energy_extent *extent, struct facts *facts);

#endif
