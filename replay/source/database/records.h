/* Reads jobs' applications, loops and events into a dataset. Ids must fit in 32 bits. Finding nothing is no
 * error. */
#ifndef EARVIZ_DATABASE_RECORDS_H
#define EARVIZ_DATABASE_RECORDS_H

#include "replay/model/dataset.h"
#include "replay/source/database/query.h"

/* A job without usable loops gets whole-node samples from periodic_metrics. */
MUST_CHECK bool records_load(struct database *database, struct dataset *dataset, const struct job_spec *specs,
                             size_t count, struct error *error);

/* Only the applications. Those whose signature is missing keep the daemon's values, and are added to
 * *damaged. */
MUST_CHECK bool records_load_applications(struct database *database, struct dataset *dataset,
                                          const struct job_spec *specs, size_t count, uint64_t *damaged,
                                          struct error *error);

#endif
