#include "replay/analysis/pass/lane_store.h"

#include "replay/analysis/bins/resampler.h"

#include <math.h>

struct store_part {
    size_t node;
    struct stored_lane *lanes; /* by their place on the node */
    void *own;
};

struct lane_filler {
    const struct lane_store *store;
    struct stored_lane *lane;
    struct resampler *resampler;
};

static void begin_node(void *context, void *own, size_t node)
{
    const struct lane_store *store = context;
    struct store_part *part = own;
    part->node = node;
    part->lanes = memory_zeroed(store->job->on_node[node].lane_count, sizeof *part->lanes);
    if (!part->own)
        part->own = memory_zeroed(1, store->part_bytes);
}

static void *begin_lane(void *context, void *own, struct lane *const *lane, struct slotset *wanted)
{
    const struct lane_store *store = context;
    struct lane_filler *filler = memory_zeroed(1, sizeof *filler);
    *filler = (struct lane_filler){store, &((struct store_part *)own)->lanes[(*lane)->node_place], NULL};
    for (size_t i = 0; i < store->slot_count; i++)
        slotset_add(wanted, store->slots[i]);
    if (store->every_ms > 0)
        filler->resampler =
            resampler_open(store->slots, store->slot_count, store->origin_ms, store->every_ms);
    return filler;
}

static bool is_count(uint16_t slot)
{
    return catalogue_at(slot)->nature == NATURE_COUNT;
}

static void resample(struct lane_filler *filler, const struct lane_block *block)
{
    const struct lane_store *store = filler->store;
    const double *columns[SLOT_COUNT];
    for (size_t i = 0; block && i < store->slot_count; i++)
        columns[i] = block->values[store->slots[i]];
    resampler_feed(filler->resampler, block ? &block->samples : NULL, columns);
    for (const struct resampled *interval; (interval = resampler_next(filler->resampler));) {
        *ARRAY_PUSH(&filler->lane->samples) =
            (struct stored_sample){interval->begin_ms, interval->end_ms, interval->covered_ms};
        for (size_t i = 0; i < store->slot_count; i++) {
            const struct resampled_value *value = &interval->values[i];
            *ARRAY_PUSH(&filler->lane->values) = value->present_ms == 0 ? NAN
                                                 : is_count(store->slots[i])
                                                     ? value->total
                                                     : value->integral_ms / value->present_ms;
        }
    }
}

static void add_block(void *state, const struct lane_block *block)
{
    struct lane_filler *filler = state;
    const struct sample_block *samples = &block->samples;
    if (filler->resampler) {
        resample(filler, block);
        return;
    }
    for (size_t row = 0; row < samples->rows; row++) {
        int64_t covered_ms = samples->end_ms[row] - samples->begin_ms[row];
        double share =
            covered_ms == samples->length_ms[row] ? 1 : (double)covered_ms / (double)samples->length_ms[row];
        *ARRAY_PUSH(&filler->lane->samples) =
            (struct stored_sample){samples->begin_ms[row], samples->end_ms[row], covered_ms};
        for (size_t i = 0; i < filler->store->slot_count; i++) {
            uint16_t slot = filler->store->slots[i];
            *ARRAY_PUSH(&filler->lane->values) =
                block->values[slot][row] * (share < 1 && is_count(slot) ? share : 1);
        }
    }
}

static void end_lane(void *state)
{
    struct lane_filler *filler = state;
    if (filler->resampler)
        resample(filler, NULL);
    resampler_close(filler->resampler);
    free(filler);
}

static void add_entry(void *context, void *own, const struct ledger_entry *entry)
{
    (void)context;
    struct stored_lane *lane = &((struct store_part *)own)->lanes[entry->lane->node_place];
    *ARRAY_PUSH(&lane->entries) = *entry;
    lane->timed_entries += entry->begin_ms < entry->end_ms;
}

static int compare_entries(const void *a, const void *b)
{
    const struct ledger_entry *x = a;
    const struct ledger_entry *y = b;
    int order = COMPARE(x->begin_ms == x->end_ms, y->begin_ms == y->end_ms);
    return order ? order : COMPARE(x->begin_ms, y->begin_ms);
}

static void end_node(void *context, void *own)
{
    const struct lane_store *store = context;
    struct store_part *part = own;
    const struct job_node *node = &store->job->on_node[part->node];
    size_t count = 0;
    for (size_t i = 0; i < node->lane_count; i++) {
        struct stored_lane lane = part->lanes[i];
        lane.lane = node->lanes[i];
        memory_sort(lane.entries.items, lane.entries.count, sizeof *lane.entries.items, compare_entries);
        if (lane.lane->selected)
            part->lanes[count++] = lane;
    }
    store->receive(store->context, part->own, part->node, part->lanes, count);
    for (size_t i = 0; i < count; i++) {
        free(part->lanes[i].entries.items);
        free(part->lanes[i].samples.items);
        free(part->lanes[i].values.items);
    }
    free(part->lanes);
}

static void finish(void *context, void *own, size_t count)
{
    const struct lane_store *store = context;
    for (struct store_part *part = own; part < (struct store_part *)own + count; part++) {
        if (part->own && store->finish_part)
            store->finish_part(store->context, part->own);
        free(part->own);
    }
}

void lane_store_add_to_pass(struct lane_store *store, struct pass *pass)
{
    store->job = pass->job;
    *ARRAY_PUSH(&pass->consumers) = (struct consumer){.context = store,
                                                      .part_bytes = sizeof(struct store_part),
                                                      .begin_node = begin_node,
                                                      .begin_lane = begin_lane,
                                                      .add_block = add_block,
                                                      .end_lane = end_lane,
                                                      .add_entry = add_entry,
                                                      .end_node = end_node,
                                                      .finish = finish};
}
