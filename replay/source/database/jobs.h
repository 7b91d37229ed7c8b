/* The source for jobs in EAR's PostgreSQL database. */
#ifndef EARVIZ_JOBS_H
#define EARVIZ_JOBS_H

#include "replay/model/dataset.h"
#include "replay/source/database/database.h"

/*
 * Reads the applications, loops and events of these jobs, in one query each. A job without usable loops gets
 * whole-node samples from periodic_metrics. Ids must fit in 32 bits. Finding nothing is no error.
 */
MUST_CHECK bool database_load_jobs(struct database *database, struct dataset *dataset,
                                   const struct job_spec *specs, size_t count, struct error *error);

#endif
