/* --merge: reads the application's trace, and lines the job up with it. */
#ifndef EARVIZ_TRACE_MERGE_H
#define EARVIZ_TRACE_MERGE_H

#include "replay/cli/session.h"
#include "replay/output/paraver/paraver.h"

/* All zero bytes are one that may be closed. */
struct trace_merge {
    struct app_trace trace;
    uint32_t *nodes;
};

/* Reads what is quick to read, so that a wrong path is refused before the job is loaded. */
MUST_CHECK bool trace_merge_open(struct trace_merge *merge, const struct session *session,
                                 struct error *error);
void trace_merge_close(struct trace_merge *merge);

/* Checks the application's records, and gives the request that trace's nodes, origin and unit. */
MUST_CHECK bool trace_merge_align(struct trace_merge *merge, const struct session *session,
                                  struct paraver_request *request, struct error *error);

/* As paraver_write, for a request that was aligned. */
MUST_CHECK bool trace_merge_write(const struct trace_merge *merge, struct paraver_request *request,
                                  struct error *error);

#endif
