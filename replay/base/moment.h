/* Points in time as users write them. */
#ifndef EARVIZ_MOMENT_H
#define EARVIZ_MOMENT_H

#include "common/error.h"

#include <stdint.h>

struct moment {
    enum { MOMENT_UNSET, MOMENT_RELATIVE, MOMENT_ABSOLUTE } kind;
    int64_t ms;    /* since the job's start, or Unix time */
    bool repeated; /* a local time that occurs twice, when clocks go back; `ms` is the first */
};

/*
 * Reads a time since the job's start (90, 15m, 1h30m, 1.5h, 15:00, 1:30:00, 2-00:00:00) or an ISO date with
 * an optional time (2026-01-31, 2026-01-31T14:30:00), local unless it ends in Z, UTC or an offset. A bare
 * number of a billion or more, 31 years, is Unix time.
 */
MUST_CHECK bool moment_parse(const char *text, struct moment *moment, struct error *error);

/* Unix milliseconds, or `unset_ms`. */
int64_t moment_resolve(struct moment moment, int64_t job_start_ms, int64_t unset_ms);

/* Unix milliseconds now. */
int64_t moment_now_ms(void);

#endif
