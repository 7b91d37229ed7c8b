/* The files beside a trace: NAME.pcf labels its event types, and NAME.row names its rows. */
#ifndef EARVIZ_PRV_NAMES_H
#define EARVIZ_PRV_NAMES_H

#include "common/error.h"
#include "replay/base/reporter.h"
#include "replay/model/app_trace.h"

/* Reads both, from the trace's `base`. Either may be missing, as in Paraver. */
MUST_CHECK bool prv_names_read(struct app_trace *trace, struct reporter *reporter, struct error *error);

/* These take the text of one file. The second cuts it into pieces, and its error starts with the line. */
void prv_names_parse_pcf(struct app_trace *trace, const char *text);
MUST_CHECK bool prv_names_parse_row(struct app_trace *trace, char *text, struct error *error);

#endif
