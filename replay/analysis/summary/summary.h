/* What a job cost and what was wasted. */
#ifndef EARVIZ_SUMMARY_H
#define EARVIZ_SUMMARY_H

#include "replay/analysis/findings/finding.h"
#include "replay/analysis/ledger/energy.h"
#include "replay/analysis/pass/pass.h"
#include "replay/analysis/summary/step_summary.h"

struct summary {
    const struct job *job;
    struct step_summary *steps; /* one for each of the job's */
    struct findings findings;   /* of all steps */
    struct facts facts;         /* the whole job: identity, energy, power and means */
    struct energy energy;       /* what those keys of energy come from */
    struct energy_extent extent;
};

struct summary_settings {
    const struct thresholds *thresholds;
    unsigned threads;
    struct reporter *reporter;
};

struct pass_settings summary_pass_settings(const struct summary_settings *settings);

/* The summary lasts as long as the job's view. */
void summary_compute(struct summary *summary, const struct job *job, const struct summary_settings *settings);

/*
 * The same in a pass over the whole job, which it runs together with the consumers already in it. The steps
 * that do not fit in memory at once are summarised in further passes. `findings_only` leaves out the
 * statistics and what EAR estimated, and decodes less.
 */
void summary_run_pass(struct summary *summary, struct pass *pass, bool findings_only);
void summary_destroy(struct summary *summary);

/*
 * Summarises any number of jobs, a few at a time so that little is held, and passes them to `receive` in
 * order, in the caller's thread. A summary lasts for the call.
 */
void summary_each(const struct job *const *jobs, size_t count, const struct summary_settings *settings,
                  void (*receive)(void *context, struct summary *summary), void *context);

/* The measurements of a step's energy that can be set side by side. The last has no keys. */
extern const struct energy_source {
    enum key energy_key, coverage_key;
} energy_sources[];

/* Adds and returns energies_disagree: whether they differ by more than their coverage explains. */
bool summary_cross_check(struct facts *facts, double tolerance);

#endif
