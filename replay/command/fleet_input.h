/* Every way in which a fleet's summary rows arrive. */
#ifndef EARVIZ_FLEET_INPUT_H
#define EARVIZ_FLEET_INPUT_H

#include "replay/cli/session.h"
#include "replay/fleet/fleet_jobs.h"

/* Adds the rows of the options' paths, and of PostgreSQL where a period is given without paths or with --db.
 */
MUST_CHECK bool fleet_gather(struct session *session, struct fleet_jobs *fleet_jobs, struct error *error);

#endif
