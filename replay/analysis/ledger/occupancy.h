/* How much is on a node at each moment: amounts that each hold for a time, added up. */
#ifndef EARVIZ_OCCUPANCY_H
#define EARVIZ_OCCUPANCY_H

#include "common/catalogue.h"
#include "replay/base/memory.h"

struct occupants {
    int64_t weight, earl_weight;    /* of the claims that measure by themselves, and of EARL's among them */
    int64_t earl_count, earl_ended; /* EARL's claims, and those that have ended */
    int64_t step_records, batch_records; /* claims that only cover what others leave */
    int64_t gpu_weights[WIDTH_GPU];      /* of the claims that were granted each GPU of the node */
};

struct occupancy_change {
    int64_t time_ms;
    struct occupants occupants;
};

/* All zero bytes are an empty one. Free `items` when done. */
struct occupancy {
    struct occupancy_change *items;
    size_t count, capacity;
};

/* `to_ms` may be INT64_MAX. */
void occupancy_add(struct occupancy *occupancy, int64_t from_ms, int64_t to_ms,
                   const struct occupants *added);

/* Call it when all is added. */
void occupancy_sum_up(struct occupancy *occupancy);

/* What holds at a moment. Narrows the time from *from_ms to *to_ms to that in which it holds. */
const struct occupants *occupancy_at(const struct occupancy *occupancy, int64_t time_ms, int64_t *from_ms,
                                     int64_t *to_ms);

#endif
