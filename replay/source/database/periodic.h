/* Samples of whole nodes from periodic_metrics, for a job that has no loops. */
#ifndef EARVIZ_PERIODIC_H
#define EARVIZ_PERIODIC_H

#include "replay/model/dataset.h"
#include "replay/source/database/node_time.h"
#include "replay/source/database/query.h"

struct periodic_request {
    uint64_t job;
    const char *reason; /* why there are no loops, for the warning */
    /* Whether a step and node that only periodic_metrics knows of is selected. */
    bool (*wants)(const void *context, const struct lane_key *key);
    const void *context;
};

/*
 * Adds the daemons' intervals, cut to the spans, as loops, and warns that they are whole-node data. Time that
 * went to another span, or that no daemon reported, is covered by a sample without values.
 */
MUST_CHECK bool periodic_load(struct database *database, struct dataset *dataset,
                              const struct periodic_request *request, struct spans *spans,
                              struct error *error);

#endif
