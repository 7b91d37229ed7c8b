/* What a job cost and what was wasted. */
#ifndef EARVIZ_SUMMARY_H
#define EARVIZ_SUMMARY_H

#include "replay/analysis/finding.h"
#include "replay/model/facts.h"

struct step_summary {
    const struct step *step;
    struct facts facts; /* the keys of docs/summary.md, which --json prints */
};

struct summary {
    const struct job *job;
    struct step_summary *steps; /* one for each of the job's */
    struct findings findings;   /* of all steps */
};

struct summary_settings {
    const struct facts
        *thresholds; /* the configuration's "findings", with keys such as "idle-gpu.max_util" */
    unsigned threads;
    struct reporter *reporter;
};

/* The summary lasts as long as the job's view. */
void summary_compute(struct summary *summary, const struct job *job, const struct summary_settings *settings);
void summary_destroy(struct summary *summary);

#endif
