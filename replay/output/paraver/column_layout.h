/* Which event types a task's samples are written as, on which thread, and from which of a sample's values. */
#ifndef EARVIZ_COLUMN_LAYOUT_H
#define EARVIZ_COLUMN_LAYOUT_H

#include "replay/output/paraver/paraver_types.h"

struct trace_column {
    char prefix[PARAVER_PREFIX_BYTES]; /* this and the next three are copied from the type, for speed */
    uint8_t prefix_size;
    bool scaled, real;
    uint8_t thread;
    uint32_t index; /* among the sample's values */
    struct paraver_type *type;
};

/* Columns by thread. Writers with equal columns share one layout, which then stays in the cache. */
struct column_layout {
    size_t value_count;
    ARRAY(struct trace_column) columns;
};

/*
 * The columns of a task, with or without those that are written only once, at its `opening`. Fills in the
 * slots that a sample must hold. The layout belongs to the table.
 */
const struct column_layout *column_layout_find(struct hash_table *layouts, const struct paraver_types *types,
                                               const struct paraver_task *task, bool opening,
                                               uint16_t slots[SLOT_COUNT]);
void column_layouts_destroy(struct hash_table *layouts);

#endif
