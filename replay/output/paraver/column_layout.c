#include "replay/output/paraver/column_layout.h"

static void add_column(struct column_layout *layout, struct paraver_type *type, unsigned thread)
{
    struct trace_column *column = ARRAY_PUSH(&layout->columns);
    *column = (struct trace_column){.prefix_size = type->prefix_size,
                                    .scaled = type->scaled,
                                    .real = type->value_type == TYPE_REAL,
                                    .thread = (uint8_t)thread,
                                    .index = (uint32_t)layout->value_count,
                                    .type = type};
    memcpy(column->prefix, type->prefix, sizeof column->prefix);
}

static bool is_same_layout(const void *item, const void *key)
{
    const struct column_layout *a = item;
    const struct column_layout *b = key;
    bool same = a->columns.count == b->columns.count;
    for (size_t i = 0; same && i < a->columns.count; i++) {
        const struct trace_column *x = &a->columns.items[i];
        const struct trace_column *y = &b->columns.items[i];
        same = x->type == y->type && x->thread == y->thread && x->index == y->index;
    }
    return same;
}

static void destroy_layout(void *layout)
{
    free(((struct column_layout *)layout)->columns.items);
    free(layout);
}

const struct column_layout *column_layout_find(struct hash_table *layouts, const struct paraver_types *types,
                                               const struct paraver_task *task, bool opening,
                                               uint16_t slots[SLOT_COUNT])
{
    struct column_layout *layout = memory_zeroed(1, sizeof *layout);
    uint64_t hash = 0;
    for (unsigned thread = 0; thread < task->thread_count; thread++) {
        SLOTSET_EACH (slot, &task->lane->loops.present) {
            const struct metric *metric = catalogue_at(slot);
            bool belongs = metric->scope == SCOPE_GPU
                               ? slot - metric->slot == thread && (task->gpus >> thread & 1)
                               : thread == 0;
            if (!belongs || !types->of_slot[slot][0] || (!opening && slotset_has(&types->opening_only, slot)))
                continue;
            for (size_t i = 0; i < COUNT_OF(types->of_slot[slot]) && types->of_slot[slot][i]; i++)
                add_column(layout, types->of_slot[slot][i], thread);
            slots[layout->value_count++] = (uint16_t)slot;
            hash = hash_number(hash, slot);
        }
    }
    /* A coarse sample has the totals of counts after the means. */
    for (size_t i = 0; types->coarse && i < layout->columns.count; i++)
        if (!layout->columns.items[i].scaled)
            layout->columns.items[i].index += (uint32_t)layout->value_count;
    const struct column_layout *known = hash_table_find(layouts, hash, is_same_layout, layout);
    if (known) {
        destroy_layout(layout);
        return known;
    }
    hash_table_add(layouts, hash, layout);
    return layout;
}

void column_layouts_destroy(struct hash_table *layouts)
{
    hash_table_destroy(layouts, destroy_layout);
}
