#include "replay/analysis/pass/impossible_values.h"

struct lane_counter {
    struct impossible_values *found;
    const struct lane *lane;
    struct slotset slots;
};

static void *begin_lane(void *context, void *part, struct lane *const *lane, struct slotset *wanted)
{
    struct lane_counter *counter = memory_zeroed(1, sizeof *counter);
    *counter = (struct lane_counter){part, *lane, ((const struct impossible_values *)context)->slots};
    slotset_intersect(&counter->slots, &(*lane)->loops.nonzero);
    slotset_merge(wanted, &counter->slots);
    return counter;
}

static void add_block(void *state, const struct lane_block *block)
{
    const struct lane_counter *counter = state;
    struct impossible_values *found = counter->found;
    if (block->impossible_rows == 0)
        return;
    SLOTSET_EACH (slot, &counter->slots) {
        uint64_t rows = block->impossible[slot];
        if (rows && found->count == 0)
            found->first =
                (struct impossible_value){counter->lane, slot, block->recorded[slot][__builtin_ctzll(rows)]};
        found->count += (uint64_t)__builtin_popcountll(rows);
    }
}

static void finish(void *context, void *parts, size_t count)
{
    struct impossible_values *all = context;
    const struct impossible_values *first = parts;
    for (const struct impossible_values *part = first; part < first + count; part++) {
        if (all->count == 0)
            all->first = part->first;
        all->count += part->count;
    }
}

void impossible_values_add_to_pass(struct impossible_values *values, struct pass *pass)
{
    *ARRAY_PUSH(&pass->consumers) = (struct consumer){.context = values,
                                                      .part_bytes = sizeof *values,
                                                      .begin_lane = begin_lane,
                                                      .add_block = add_block,
                                                      .end_lane = free,
                                                      .finish = finish};
}
