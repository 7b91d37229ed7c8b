/* EAR's event types and the names of their values, from its event_type.h. */
#ifndef EARVIZ_EVENT_H
#define EARVIZ_EVENT_H

#include <stddef.h>
#include <stdint.h>

enum {
    EVENT_NEW_FREQUENCY = 0,
    EVENT_STATE = 4,
    EVENT_PHASE = 5,
    EVENT_ACCURACY = 8,
    EVENT_ENERGY_SAVING = 9,
    EVENT_POWER_SAVING = 10,
    EVENT_TIME_PENALTY = 11,
    EVENT_MEAN_ENERGY_SAVING = 12,
    EVENT_MEAN_POWER_SAVING = 13,
    EVENT_MEAN_TIME_PENALTY = 14,
    EVENT_PHASE_TOTAL = 20, /* plus a phase from 1 to PHASE_LAST: the microseconds spent in it */
    EVENT_MEAN_GPU_ENERGY_SAVING = 45,
    EVENT_MEAN_GPU_POWER_SAVING = 46,
    EVENT_MEAN_GPU_TIME_PENALTY = 47,
};

/* The values of EVENT_PHASE. The last three occur in totals only, and split PHASE_COMPUTE. */
enum {
    PHASE_COMPUTE = 1,
    PHASE_MPI,
    PHASE_IO,
    PHASE_BUSY_WAITING,
    PHASE_CPU_GPU,
    PHASE_CPU_BOUND,
    PHASE_MEMORY_BOUND,
    PHASE_MIXED,
    PHASE_LAST = PHASE_MIXED,
};

struct event_type {
    uint32_t type;
    const char *name;
    const char *unit;
    const char *const *values; /* names of the values from 0, or NULL; a value without a name has NULL */
    size_t value_count;
};

extern const struct event_type event_types[];
extern const size_t event_type_count;

/* NULL for a type that has no name. */
const struct event_type *event_type_find(uint64_t type);

#endif
