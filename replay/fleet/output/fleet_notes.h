/* The notes and warnings that go with a fleet. */
#ifndef EARVIZ_FLEET_NOTES_H
#define EARVIZ_FLEET_NOTES_H

#include "replay/base/reporter.h"
#include "replay/fleet/fleet.h"

/* Says which steps and features were left out, and why. False if no step is left. */
MUST_CHECK bool fleet_note_omissions(const struct fleet_jobs *fleet_jobs, struct reporter *reporter,
                                     struct error *error);

/* Warns of implausible jobs, of rows without a quality, and of a fleet without clusters. */
void fleet_note_doubts(const struct fleet *fleet, struct reporter *reporter);

#endif
