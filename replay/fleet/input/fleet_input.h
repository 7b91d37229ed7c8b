/* Every way in which a fleet's summary rows arrive. */
#ifndef EARVIZ_FLEET_INPUT_H
#define EARVIZ_FLEET_INPUT_H

#include "replay/analysis/summary/summary.h"
#include "replay/fleet/fleet_jobs.h"
#include "replay/fleet/input/rows.h"
#include "replay/source/source.h"

/*
 * Adds the rows of the request's paths, and the database's if the fleet has a period and no paths or --db.
 * Marked jobs that are still missing are then asked of the database or eacct.
 */
MUST_CHECK bool fleet_gather(struct fleet_jobs *fleet_jobs, const struct source_request *request,
                             const struct selection *marked, const struct summary_settings *settings,
                             struct error *error);

/* The reader for a file, told from its start. NULL unless it is a readable regular file of summary rows. */
rows_format *fleet_rows_format(const char *path);

#endif
