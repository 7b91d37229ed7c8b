/* What a fleet tells the user beside its outputs, and the jobs that the user asked about. */
#ifndef EARVIZ_FLEET_NOTES_H
#define EARVIZ_FLEET_NOTES_H

#include "replay/base/reporter.h"
#include "replay/fleet/output/fleet_output.h"

/* Says which steps and features were left out, and why. False if no step is left. */
MUST_CHECK bool fleet_tell_omissions(const struct fleet_jobs *fleet_jobs, struct reporter *reporter,
                                     struct error *error);
void fleet_tell_doubts(const struct fleet *fleet, struct reporter *reporter);

/* Adds the selection's jobs to the report's marks. A job that is not in the fleet is an error. */
MUST_CHECK bool fleet_mark_jobs(struct fleet_report *report, const struct selection *selection,
                                struct error *error);

#endif
