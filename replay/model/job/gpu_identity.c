#include "replay/model/job/gpu_identity.h"

#include "replay/model/cursor.h"

#include <math.h>

/* Two processes that read one GPU over the same time agree better than this. */
static const double UNLIKE_POWER_SHARE = 0.15, UNLIKE_POWER_W = 20, UNLIKE_UTIL = 20;
/* Lanes are compared if this much of the time of either is common to both. */
static const double COMMON_TIME_SHARE = 0.8;

void gpu_identity_describe(struct lane *lane, const struct record *context, unsigned seen, unsigned busy)
{
    struct lane_gpus *gpus = &lane->gpus;
    *gpus = (struct lane_gpus){.seen = (uint8_t)seen, .granted = (uint8_t)seen};
    double visible = record_number(context, SLOT_VISIBLE_GPUS);
    gpus->confined = visible < record_number(context, SLOT_NODE_GPUS);
    bool numbered = gpus->confined && seen >> (unsigned)fmin(visible, WIDTH_GPU) == 0;
    for (unsigned gpu = 0; gpu < WIDTH_GPU; gpu++) {
        double device = numbered ? record_number(context, SLOT_GPU_DEVICE + gpu) : NAN;
        gpus->devices[gpu] = (uint8_t)(device < WIDTH_GPU ? device : gpu);
    }
    unsigned slot = record_has(context, SLOT_STEP_GPU_MASK) ? SLOT_STEP_GPU_MASK : SLOT_JOB_GPU_MASK;
    gpus->grant_known = gpus->confined || record_has(context, slot);
    if (gpus->confined || !gpus->grant_known)
        return;
    /* A site that does not schedule its GPUs grants none, and its jobs use them all the same. */
    uint64_t mask = context->values[slot].natural;
    if (mask == 0 && busy && !lane->saw_other_jobs)
        gpus->grant_known = false;
    else
        gpus->granted &= (uint8_t)mask;
}

/* The mean power of each GPU, and then the mean utilization of each. */
struct gpu_means {
    double values[2 * WIDTH_GPU];
};

static struct gpu_means read_means(const struct lane *lane)
{
    struct gpu_means means = {{0}};
    uint16_t slots[COUNT_OF(means.values)];
    for (unsigned gpu = 0; gpu < WIDTH_GPU; gpu++) {
        slots[gpu] = (uint16_t)(SLOT_GPU_POWER + gpu);
        slots[WIDTH_GPU + gpu] = (uint16_t)(SLOT_GPU_UTIL + gpu);
    }
    struct record record;
    if (lane_application(lane, 0, &record)) {
        for (size_t i = 0; i < COUNT_OF(slots); i++)
            means.values[i] = record_number(&record, slots[i]);
        return means;
    }
    double span_ms = (double)(lane->end_ms - lane->start_ms);
    struct cursor *cursor =
        cursor_open_window(lane, slots, COUNT_OF(slots), CURSOR_REAL, lane->start_ms, lane->end_ms);
    for (const struct sample *sample; (sample = cursor_next(cursor));)
        for (size_t i = 0; i < COUNT_OF(slots); i++)
            means.values[i] += sample->values[i].real * (double)(sample->end_ms - sample->begin_ms) / span_ms;
    cursor_close(cursor);
    return means;
}

static bool are_unlike(const struct gpu_means *a, const struct gpu_means *b)
{
    for (unsigned gpu = 0; gpu < WIDTH_GPU; gpu++) {
        double difference_w = fabs(a->values[gpu] - b->values[gpu]);
        if (difference_w > fmax(UNLIKE_POWER_W, UNLIKE_POWER_SHARE * fmax(a->values[gpu], b->values[gpu])) ||
            fabs(a->values[WIDTH_GPU + gpu] - b->values[WIDTH_GPU + gpu]) > UNLIKE_UTIL)
            return true;
    }
    return false;
}

static bool run_together(const struct lane *a, const struct lane *b)
{
    int64_t common_ms = MIN_OF(a->end_ms, b->end_ms) - MAX_OF(a->start_ms, b->start_ms);
    int64_t longer_ms = MAX_OF(a->end_ms - a->start_ms, b->end_ms - b->start_ms);
    return common_ms > 0 && (double)common_ms >= COMMON_TIME_SHARE * (double)longer_ms;
}

/* If any two of these lanes disagree about a GPU, the site confines tasks, so each has GPUs of its own. */
static void separate_group(struct lane *const *lanes, size_t count)
{
    struct gpu_means first = read_means(lanes[0]);
    bool unlike = false;
    unsigned all = (unsigned)__builtin_popcount(lanes[0]->gpus.seen);
    for (size_t i = 1; i < count; i++) {
        struct gpu_means other = read_means(lanes[i]);
        unlike |= are_unlike(&first, &other);
        all += (unsigned)__builtin_popcount(lanes[i]->gpus.seen);
    }
    /* With more than a node can have, some share a GPU, and nothing tells which. */
    if (!unlike || all > WIDTH_GPU)
        return;
    uint8_t device = 0;
    for (size_t i = 0; i < count; i++) {
        struct lane_gpus *gpus = &lanes[i]->gpus;
        gpus->confined = gpus->grant_known = true;
        for (unsigned rest = gpus->seen; rest; rest &= rest - 1)
            gpus->devices[__builtin_ctz(rest)] = device++;
    }
}

void gpu_identity_separate(struct lane *const *lanes, size_t count)
{
    ARRAY(struct lane *) group = {0};
    for (size_t i = 0; count > 1 && i <= count; i++) {
        if (i < count && (!lanes[i]->gpus.seen || lanes[i]->gpus.confined))
            continue;
        if (group.count > 0 && (i == count || !run_together(group.items[0], lanes[i]))) {
            if (group.count > 1)
                separate_group(group.items, group.count);
            group.count = 0;
        }
        if (i < count)
            *ARRAY_PUSH(&group) = lanes[i];
    }
    free(group.items);
}
