/* What one job gives to the rows of a grouping. */
#ifndef EARVIZ_JOB_TOTALS_H
#define EARVIZ_JOB_TOTALS_H

#include "replay/analysis/pass/pass.h"
#include "replay/analysis/totals/grouping.h"
#include "replay/analysis/totals/total.h"

struct job_totals {
    const struct job *job;
    const struct grouping *grouping;
    struct total_list rows;
    struct total whole;
    pthread_mutex_t lock; /* of the list, during the pass */
};

/* It is filled when the pass has run, which must be over all the job's lanes. */
void job_totals_add_to_pass(struct job_totals *totals, const struct grouping *grouping, struct pass *pass);
void job_totals_destroy(struct job_totals *totals);

#endif
