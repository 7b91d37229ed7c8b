/* Which of an application trace's nodes is which of the job's. */
#ifndef EARVIZ_NODE_MATCHING_H
#define EARVIZ_NODE_MATCHING_H

#include "replay/model/app_trace.h"
#include "replay/model/view.h"

/*
 * For each of the job's nodes, its number in the trace, from 1, or 0 if the trace lacks it. Free the result.
 * NULL if no node is in both. Domains and letter case are ignored.
 */
MUST_CHECK uint32_t *node_matching_find(const struct app_trace *trace, const struct job *job,
                                        struct reporter *reporter, struct error *error);

#endif
