/* A job's I/O as Darshan logged it. */
#ifndef EARVIZ_DARSHAN_H
#define EARVIZ_DARSHAN_H

#include "common/error.h"
#include "replay/base/reporter.h"
#include "replay/model/facts.h"

struct darshan {
    uint64_t job; /* 0 if the log's job id is no number */
    int64_t start_ms, end_ms;
    struct facts facts; /* the darshan_ keys of docs/summary.md */
};

/*
 * Reads what `darshan-parser --base --perf` printed, or a binary log through the darshan-parser on PATH.
 * Destroy log->facts whether or not this succeeds.
 */
MUST_CHECK bool darshan_read(const char *path, struct darshan *log, struct reporter *reporter,
                             struct error *error);

#endif
