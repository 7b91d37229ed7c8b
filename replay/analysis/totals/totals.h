/*
 * The energy of any number of jobs, divided into rows. Jobs are added a view at a time, and a row is passed
 * on as soon as it is complete, so that little is held.
 */
#ifndef EARVIZ_TOTALS_H
#define EARVIZ_TOTALS_H

#include "replay/analysis/summary/summary.h"
#include "replay/analysis/totals/carbon.h"
#include "replay/analysis/totals/grouping.h"
#include "replay/analysis/totals/total.h"

/* Set the members up to `context`, and leave the rest zero. */
struct totals {
    const struct grouping *grouping;
    struct summary_settings settings;
    const struct site_factors *factors;
    /* `label` is "" for the row of what the records do not name. The receiver may add to the facts. */
    void (*receive)(void *context, const char *label, struct facts *row);
    void *context;

    struct total_list rows;
    struct total all;
    char *selection; /* what the rows say where it leaves out a part of their jobs */
};

/* Jobs of one view. */
void totals_add_jobs(struct totals *totals, const struct job *const *jobs, size_t count);

/* Passes on the remaining rows, adds the keys of all jobs together to `all`, and frees the rest. */
void totals_finish(struct totals *totals, struct facts *all);

#endif
