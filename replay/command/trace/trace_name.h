/* What a trace's files are called. docs/paraver.md has the table. */
#ifndef EARVIZ_TRACE_NAME_H
#define EARVIZ_TRACE_NAME_H

#include "replay/cli/options.h"
#include "replay/model/app_trace.h"
#include "replay/model/view.h"

/* Their path without an extension, for free(). `app` is the trace that is merged into, or NULL. */
NEVER_NULL char *trace_name_choose(const struct options *options, const struct job *job,
                                   const struct app_trace *app, bool *compressed);

#endif
