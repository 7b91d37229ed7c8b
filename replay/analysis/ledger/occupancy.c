#include "replay/analysis/ledger/occupancy.h"

#include "common/annotate.h"

static void add_times(struct occupants *sum, const struct occupants *added, int64_t times)
{
    sum->weight += times * added->weight;
    sum->earl_weight += times * added->earl_weight;
    sum->earl_count += times * added->earl_count;
    sum->earl_ended += times * added->earl_ended;
    sum->step_records += times * added->step_records;
    sum->batch_records += times * added->batch_records;
    for (unsigned gpu = 0; gpu < WIDTH_GPU; gpu++)
        sum->gpu_weights[gpu] += times * added->gpu_weights[gpu];
}

void occupancy_add(struct occupancy *occupancy, int64_t from_ms, int64_t to_ms, const struct occupants *added)
{
    *ARRAY_PUSH(occupancy) = (struct occupancy_change){from_ms, *added};
    if (to_ms == INT64_MAX)
        return;
    struct occupancy_change *end = ARRAY_PUSH(occupancy);
    *end = (struct occupancy_change){.time_ms = to_ms};
    add_times(&end->occupants, added, -1);
}

static int compare_changes(const void *a, const void *b)
{
    return COMPARE(((const struct occupancy_change *)a)->time_ms,
                   ((const struct occupancy_change *)b)->time_ms);
}

void occupancy_sum_up(struct occupancy *occupancy)
{
    memory_sort(occupancy->items, occupancy->count, sizeof *occupancy->items, compare_changes);
    struct occupants sum = {0};
    size_t kept = 0;
    for (size_t i = 0; i < occupancy->count; i++) {
        int64_t time_ms = occupancy->items[i].time_ms;
        add_times(&sum, &occupancy->items[i].occupants, 1);
        if (i + 1 == occupancy->count || occupancy->items[i + 1].time_ms != time_ms)
            occupancy->items[kept++] = (struct occupancy_change){time_ms, sum};
    }
    occupancy->count = kept;
}

const struct occupants *occupancy_at(const struct occupancy *occupancy, int64_t time_ms, int64_t *from_ms,
                                     int64_t *to_ms)
{
    static const struct occupants nobody;
    size_t later = 0;
    for (size_t high = occupancy->count; later < high;) {
        size_t middle = later + (high - later) / 2;
        if (occupancy->items[middle].time_ms <= time_ms)
            later = middle + 1;
        else
            high = middle;
    }
    if (later < occupancy->count)
        *to_ms = MIN_OF(*to_ms, occupancy->items[later].time_ms);
    if (later == 0)
        return &nobody;
    *from_ms = MAX_OF(*from_ms, occupancy->items[later - 1].time_ms);
    return &occupancy->items[later - 1].occupants;
}
