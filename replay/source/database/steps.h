/* One summary row for each job step of a period, aggregated in the server from application records. */
#ifndef EARVIZ_STEPS_H
#define EARVIZ_STEPS_H

#include "replay/model/facts.h"
#include "replay/source/database/database.h"

/* The row is destroyed after the call, unless the callee takes it and leaves an empty one. False stops. */
typedef bool step_receiver(void *context, struct facts *row, struct error *error);

/*
 * Passes on the steps that ended after `from_ms` and no later than `to_ms`, by job and step, so that adjacent
 * periods share none. The keys are the summary's; a step without EARL has only what the daemon measured.
 */
MUST_CHECK bool database_steps(struct database *database, int64_t from_ms, int64_t to_ms,
                               step_receiver *receive, void *context, struct error *error);

#endif
