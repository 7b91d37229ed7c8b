/* The records of a view as CSV: EAR 6's columns first, then whatever else the records hold. */
#ifndef EARVIZ_OUTPUT_CSV_H
#define EARVIZ_OUTPUT_CSV_H

#include "replay/base/os/staging.h"
#include "replay/model/view.h"

/* Writes `base`_loops.csv, `base`_apps.csv and `base`_events.csv. */
MUST_CHECK bool csv_export(const struct view *view, const char *base, struct staging *staging,
                           struct reporter *reporter, struct error *error);

#endif
