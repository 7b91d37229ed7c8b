/* The table that `eacct -x` prints, which is not CSV. */
#ifndef EARVIZ_SOURCE_EACCT_EVENTS_H
#define EARVIZ_SOURCE_EACCT_EVENTS_H

#include "replay/model/dataset.h"

enum { EACCT_EVENTS_MAX_BYTES = 1 << 30 };

/* Adds the file's events with ORIGIN_EACCT. Lines that are none are counted in a warning. */
MUST_CHECK bool eacct_events_load(const char *path, struct dataset *dataset, struct error *error);

#endif
