/* One summary row for each job step of a period, aggregated in the server from application records. */
#ifndef EARVIZ_STEPS_H
#define EARVIZ_STEPS_H

#include "replay/model/facts.h"
#include "replay/source/database/database.h"

typedef void step_receiver(void *context, const struct facts *row);

/*
 * Passes on the steps that ended after `from_ms` and no later than `to_ms`, by job and step, so that adjacent
 * periods share none. The keys are the summary's; a step without EARL has only what the daemon measured.
 */
MUST_CHECK bool database_steps(const struct source_request *request, int64_t from_ms, int64_t to_ms,
                               step_receiver *receive, void *context, struct error *error);

#endif
