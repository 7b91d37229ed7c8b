/* All jobs that ended in a period, with and without EARL, from their application records and a batch at a
 * time. */
#ifndef EARVIZ_ENDED_JOBS_H
#define EARVIZ_ENDED_JOBS_H

#include "replay/model/view.h"
#include "replay/source/source.h"

struct ended_jobs_request {
    int64_t after_ms, until_ms; /* a job ends with its last step, so adjacent periods share none */
    bool also_later;            /* jobs that ran in the period and ended after it, too */
    const struct texts *users, *name_patterns; /* NULL or empty for all. Any step of a job may match */
    const struct selection *selection;         /* what to take of those jobs, or NULL for all */
    size_t batch_lanes; /* about so many in a batch; 0 for a size that takes tens of MB */

    /* The view holds whole jobs, and lasts for the call. False stops the reading. */
    bool (*receive)(void *context, const struct view *view, struct error *error);
    void *context;
};

/*
 * Chosen jobs that were on a node at the same time come in the same batch, unless the chain of such jobs
 * would fill several. Finding nothing is no error.
 */
MUST_CHECK enum source_status ended_jobs_read(const struct source_request *sources,
                                              const struct ended_jobs_request *request, struct error *error);

#endif
