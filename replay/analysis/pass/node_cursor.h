/*
 * What one node did, as spans of time that do not overlap, however many applications ran on it. Their
 * shares of the node are added and each GPU counts once. Whole-node measurements serve only where no
 * application has its own. Implausible values are taken out.
 */
#ifndef EARVIZ_NODE_CURSOR_H
#define EARVIZ_NODE_CURSOR_H

#include "replay/analysis/thresholds.h"
#include "replay/model/lane.h"

#include <math.h>

enum basis { BASIS_LOOPS = 1, BASIS_APPLICATIONS = 2, BASIS_WHOLE_NODE = 4 };

struct span {
    int64_t begin_ms, end_ms;
    int64_t gap_ms; /* a gap in the loops that ends at begin_ms */
    double seconds, bridged_s;
    double count_share; /* the part of the counts in `values` that falls in the span */
    unsigned records;   /* that end with it */
    unsigned basis;
    bool shared;          /* by several applications */
    const double *values; /* by column; NaN where absent */
};

/* The worst of the values that were taken out. */
struct implausible {
    uint64_t count;
    unsigned slot;
    double value;
    int64_t from_ms, to_ms;
};

/* Only slots that are not always zero are decoded. */
struct columns {
    struct slotset present, nonzero;
    size_t count, first_count; /* counts come last */
    uint16_t slots[SLOT_COUNT];
    uint16_t of_slot[SLOT_COUNT]; /* for the other slots, a column that holds 0 or NaN */
    unsigned gpus;                /* a bit for each */
};

struct node_cursor;

/*
 * The lanes are of one node and ordered by start. An application record stands in for a lane without loops,
 * or for every lane if `applications_only`.
 */
struct node_cursor *node_cursor_open(struct lane *const *lanes, size_t count, const struct slotset *wanted,
                                     bool applications_only, const struct thresholds *thresholds);
const struct columns *node_cursor_columns(const struct node_cursor *node);
const struct span *node_cursor_next(struct node_cursor *node);
struct implausible node_cursor_close(struct node_cursor *node);

/* Whether the node daemon measured the lane, and not EARL. */
bool lane_is_by_daemon(const struct lane *lane);

static inline double span_value(const struct span *span, const struct columns *columns, unsigned slot)
{
    return span->values[columns->of_slot[slot]];
}

/* A value, with 0 for one that is absent. */
static inline double known(double value)
{
    return value > 0 ? value : 0;
}

/* The sum of a GPU metric over the node's GPUs. */
static inline double columns_gpu_sum(const struct columns *columns, const double *values, unsigned slot)
{
    double sum = 0;
    for (unsigned rest = columns->gpus; rest; rest &= rest - 1)
        sum += known(values[columns->of_slot[slot + (unsigned)__builtin_ctz(rest)]]);
    return sum;
}

#endif
