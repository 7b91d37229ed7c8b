/* How the lower layers tell the user things without printing. A NULL reporter drops everything. */
#ifndef EARVIZ_REPORTER_H
#define EARVIZ_REPORTER_H

#include "common/annotate.h"

#include <stdint.h>

enum report_level {
    REPORT_NOTE,    /* what was done: the source that served, a file written */
    REPORT_WARNING, /* the result is right, but may not be what the user expects */
    REPORT_DAMAGE,  /* damaged input was worked around; --strict makes the run fail */
};

/* Both functions may be called from any thread. */
struct reporter {
    void (*message)(struct reporter *reporter, enum report_level level, const char *text);
    void (*progress)(struct reporter *reporter, const char *task, uint64_t done, uint64_t total);
};

/* One message, without a final line feed. Users' text needs no escaping. */
PRINTF_LIKE(3, 4)
void reporter_say(struct reporter *reporter, enum report_level level, const char *format, ...);

/*
 * Progress of long work, such as "reading timelines". Cheap enough to call per file, lane or block. A total
 * of 0 is unknown. End with `done` equal to a total above 0, which takes the line away.
 */
void reporter_progress(struct reporter *reporter, const char *task, uint64_t done, uint64_t total);

#endif
