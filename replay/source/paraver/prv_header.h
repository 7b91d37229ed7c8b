/* The first line of a .prv file: #Paraver (DATE):END[_UNIT]:NODES(CPUS,...):COUNT:TASKS(THREADS:NODE,...)...
 */
#ifndef EARVIZ_PRV_HEADER_H
#define EARVIZ_PRV_HEADER_H

#include "common/error.h"
#include "replay/model/app_trace.h"

enum { PRV_MAX_THREADS = 1 << 20 };

/* Fills in the trace's header, duration and objects. The error names neither the file nor the line. */
MUST_CHECK bool prv_header_parse(struct app_trace *trace, const char *line, struct error *error);

#endif
