#include "replay/model/job/tenancy.h"

void tenancies_add(struct tenancies *tenancies, size_t job, struct lane *const *lanes, size_t count,
                   const struct run *runs, size_t run_count)
{
    for (const struct run *run = runs; run < runs + run_count && run->from_ms > 0; run++) {
        struct tenancy tenancy = {.node = lanes[0]->key.node, .user = "", .job = job, .from_ms = INT64_MAX};
        for (size_t i = 0; i < count; i++) {
            const struct lane *lane = lanes[i];
            if (lane->untimed || lane->end_ms <= run->from_ms || lane->start_ms >= run->to_ms)
                continue;
            tenancy.from_ms = MIN_OF(tenancy.from_ms, MAX_OF(lane->start_ms, run->from_ms));
            tenancy.to_ms = MAX_OF(tenancy.to_ms, MIN_OF(lane->end_ms, run->to_ms));
            tenancy.user = *tenancy.user ? tenancy.user : lane->user;
            tenancy.cpus = MAX_OF(tenancy.cpus, lane->job_cpus);
            tenancy.gpus |= lane->gpus.seen;
            tenancy.under_earl |= lane->under_earl;
        }
        if (tenancy.from_ms < tenancy.to_ms)
            *ARRAY_PUSH(tenancies) = tenancy;
    }
}

static int compare_tenancies(const void *a, const void *b)
{
    const struct tenancy *x = a;
    const struct tenancy *y = b;
    return x->node != y->node         ? strcmp(x->node, y->node)
           : x->from_ms != y->from_ms ? COMPARE(x->from_ms, y->from_ms)
                                      : COMPARE(x->job, y->job);
}

void tenancies_sort(struct tenancies *tenancies)
{
    memory_sort(tenancies->items, tenancies->count, sizeof *tenancies->items, compare_tenancies);
    for (size_t i = 0; i < tenancies->count; i++) {
        struct tenancy *tenancy = &tenancies->items[i];
        bool follows = i > 0 && tenancy[-1].node == tenancy->node;
        tenancy->latest_ms = follows ? MAX_OF(tenancy[-1].latest_ms, tenancy->to_ms) : tenancy->to_ms;
    }
}

size_t tenancies_find(const struct tenancies *tenancies, const char *node, int64_t from_ms, int64_t to_ms,
                      const struct tenancy **first)
{
    size_t low = 0;
    for (size_t high = tenancies->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = strcmp(tenancies->items[middle].node, node);
        if (order < 0 || (order == 0 && tenancies->items[middle].latest_ms <= from_ms))
            low = middle + 1;
        else
            high = middle;
    }
    size_t end = low;
    while (end < tenancies->count && tenancies->items[end].node == node &&
           tenancies->items[end].from_ms < to_ms)
        end++;
    *first = end > low ? tenancies->items + low : NULL;
    return end - low;
}
