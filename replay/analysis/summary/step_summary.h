/* What one step of a job cost. */
#ifndef EARVIZ_STEP_SUMMARY_H
#define EARVIZ_STEP_SUMMARY_H

#include "replay/analysis/summary/trend.h"
#include "replay/model/facts.h"
#include "replay/model/job/job.h"

struct step_summary {
    const struct step *step;
    struct facts facts;           /* the keys of docs/summary.md, which --json prints */
    float (*trends)[TREND_COUNT]; /* means over the nodes, in equal parts of the step; NaN where unknown */
    size_t trend_length;
    double own_node_s;                /* its node time, less what it left to the steps that ran in it */
    ARRAY(const struct facts *) logs; /* of Darshan, which the caller adds and keeps */
};

#endif
