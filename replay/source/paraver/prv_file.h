/* Reads another tool's Paraver trace in two passes, a line at a time: first to describe it, then to copy it.
 */
#ifndef EARVIZ_PRV_FILE_H
#define EARVIZ_PRV_FILE_H

#include "common/error.h"
#include "replay/base/reporter.h"
#include "replay/model/app_trace.h"

/* Reads the header, the .pcf and the .row, which is quick. Destroy the trace whether or not this succeeds. */
MUST_CHECK bool prv_file_describe(struct app_trace *trace, const char *path, struct reporter *reporter,
                                  struct error *error);

/* Checks every record, and adds the event ids that they use and what they tell of the time. */
MUST_CHECK bool prv_file_inspect(struct app_trace *trace, struct reporter *reporter, struct error *error);

NEVER_NULL struct app_records *prv_file_open(const struct app_trace *trace);

/* False if the records ended early, because one could not be read. */
MUST_CHECK bool prv_file_close(struct app_records *records, struct error *error);

#endif
