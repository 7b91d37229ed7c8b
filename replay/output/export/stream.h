/* The records of a view as timelines, one file for each node of each job. */
#ifndef EARVIZ_OUTPUT_STREAM_H
#define EARVIZ_OUTPUT_STREAM_H

#include "replay/base/os/staging.h"
#include "replay/model/view.h"

/*
 * `prefix` is that of timeline_name. The same records always give the same bytes. `sync` waits until they
 * are on disk, for files that replace the only other copy.
 */
MUST_CHECK bool stream_export(const struct view *view, const char *prefix, bool sync, struct staging *staging,
                              struct reporter *reporter, struct error *error);

#endif
