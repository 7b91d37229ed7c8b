/*
 * When an application's trace began, on EAR's clock. The date in its header does not tell: Extrae writes when
 * the trace was put together, which may be days later. docs/paraver.md describes the methods.
 */
#ifndef EARVIZ_CLOCK_ALIGNMENT_H
#define EARVIZ_CLOCK_ALIGNMENT_H

#include "replay/model/app_trace.h"
#include "replay/model/view.h"

/*
 * Finds the Unix time of the trace's time 0, and says how and how well. `nodes` is node_matching_find's
 * result. `given` is the user's own answer, or unset; a relative one counts from the job's first selected
 * start.
 */
MUST_CHECK bool clock_alignment_find(const struct app_trace *trace, const struct job *job,
                                     const uint32_t *nodes, struct moment given, int64_t *origin_ms,
                                     struct reporter *reporter, struct error *error);

#endif
