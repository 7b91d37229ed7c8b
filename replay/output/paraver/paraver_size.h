/* How large a trace will be, and how coarse it must be to stay within a size. Neither reads the whole job. */
#ifndef EARVIZ_PARAVER_SIZE_H
#define EARVIZ_PARAVER_SIZE_H

#include "replay/output/paraver/paraver.h"

/* An estimate of the uncompressed .prv, from a few samples, if it may be over `least_bytes`; otherwise 0. */
uint64_t paraver_size_estimate(const struct paraver_request *request, int64_t every_ms, uint64_t least_bytes);

struct paraver_fit {
    int64_t every_ms;    /* 0 if no interval is long enough */
    bool without_events; /* EAR's events alone would take too much */
    uint64_t bytes;      /* the most that the trace takes, without its findings */
};

/* The shortest round interval at which the trace cannot pass `bytes`, whatever its values and gaps. */
struct paraver_fit paraver_size_fit(const struct paraver_request *request, uint64_t bytes);

/* The most that findings add. */
uint64_t paraver_size_of_findings(const struct findings *findings);

/* About what regions add. */
uint64_t paraver_size_of_regions(const struct paraver_request *request);

#endif
