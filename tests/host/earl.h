/* Stands in for EARL: loads a report plug-in, exports what libear does, and makes the calls. */
#ifndef EARVIZ_EARL_H
#define EARVIZ_EARL_H

#include "plugin/layout.h"
#include "plugin/report.h"

#define EXPORTED __attribute__((visibility("default")))

/* The numbers are those of a file of recorded calls. */
enum call {
    CALL_INIT = 1,
    CALL_DISPOSE,
    CALL_APPLICATIONS,
    CALL_LOOPS,
    CALL_EVENTS,
    CALL_PERIODS,
    CALL_MISC
};

struct earl {
    struct report_id id;
    struct layout layout;
    struct ear_host measures; /* what the plug-in finds when it measures us */
    unsigned profiler;        /* EAR's number for the source of DCGM values */
    bool watchful;            /* fail if a call allocates or changes errno, the signal mask or the like */
};
extern struct earl earl;

/* Prints the message and exits with status 3. */
PRINTF_LIKE(1, 2) _Noreturn void die(const char *format, ...);

/* `plugin` may be NULL for the earviz.so of this build. */
void earl_load(const char *plugin, const char *layout);

void earl_call(enum call call, unsigned misc_type, const void *structs, unsigned count);

/* One of EAR's structs, and all that its pointers lead to. */
struct parcel {
    uint64_t bytes[512];
    uint64_t extension[128];
    uint64_t profiles[2][WIDTH_GPU * 8];
    const void *sets[2];
    double dcgm[2][WIDTH_GPU][6];
};

/*
 * Lays the record out as EAR's struct, which gets an extension if the record has a window. Devices past the
 * record's counts hold rubbish where `litter` is set.
 */
void earl_pack(struct parcel *parcel, enum ear_struct which, const struct lane_key *lane,
               const struct record *record, bool litter);

/* Packs the record and reports it, with the record's time as now. */
void earl_report(enum ear_struct which, const struct lane_key *lane, const struct record *record);

/*
 * Ends the process in the named way: return, sigterm, sigkill, abort, exit, _exit or exec. `farewell` makes
 * EARL's last calls, in the endings that have them.
 */
_Noreturn void earl_end(const char *ending, void (*farewell)(void));

#endif
