#include "replay/analysis/bins/roofline.h"

#include "replay/model/cursor.h"

#include <math.h>

/* The most and the least of the rate, the traffic and their ratio. */
enum { EXTREME_COUNT = 6 };

struct thinning {
    struct roofline *roofline;
    size_t most;
    uint64_t mask; /* a point is kept if its hash has none of these bits */
    struct roofline_point extremes[EXTREME_COUNT];
    double scores[EXTREME_COUNT];
};

/* By hash and not every nth, which could beat against the period of the program's phases. */
static bool is_kept(const struct thinning *thinning, const struct roofline_point *point)
{
    return (hash_number(hash_number(0, point->track), (uint64_t)point->time_ms) & thinning->mask) == 0;
}

static void thin_out(struct thinning *thinning)
{
    struct roofline *roofline = thinning->roofline;
    thinning->mask = thinning->mask << 1 | 1;
    size_t kept = 0;
    for (size_t i = 0; i < roofline->points.count; i++)
        if (is_kept(thinning, &roofline->points.items[i]))
            roofline->points.items[kept++] = roofline->points.items[i];
    roofline->points.count = kept;
}

static void offer(struct thinning *thinning, struct roofline_point point)
{
    double intensity = point.gflops / point.gbs;
    const double scores[EXTREME_COUNT] = {point.gflops, -point.gflops, point.gbs,
                                          -point.gbs,   intensity,     -intensity};
    for (size_t i = 0; i < EXTREME_COUNT; i++) {
        if (!thinning->extremes[i].lane || scores[i] > thinning->scores[i]) {
            thinning->extremes[i] = point;
            thinning->scores[i] = scores[i];
        }
    }
    thinning->roofline->sample_count++;
    if (!is_kept(thinning, &point))
        return;
    *ARRAY_PUSH(&thinning->roofline->points) = point;
    if (thinning->roofline->points.count > thinning->most)
        thin_out(thinning);
}

static void read_lane(struct thinning *thinning, const struct lane *lane, size_t track,
                      struct grid_window window)
{
    static const uint16_t slots[] = {SLOT_GFLOPS, SLOT_GBS};
    int64_t from_ms = MAX_OF(window.from_ms, lane->from_ms);
    int64_t to_ms = MIN_OF(window.to_ms, lane->to_ms);
    if (from_ms >= to_ms || !slotset_has(&lane->loops.nonzero, SLOT_GFLOPS))
        return;
    struct cursor *cursor = cursor_open_window(lane, slots, COUNT_OF(slots), CURSOR_REAL, from_ms, to_ms);
    for (const struct sample *sample; (sample = cursor_next(cursor));) {
        struct roofline_point point = {lane, track, sample->end_ms, sample->values[0].real,
                                       sample->values[1].real};
        if (point.gflops > 0 && point.gbs > 0 && isfinite(point.gflops) && isfinite(point.gbs))
            offer(thinning, point);
    }
    cursor_close(cursor);
}

static bool is_among_earlier_extremes(const struct thinning *thinning, size_t index)
{
    const struct roofline_point *extremes = thinning->extremes;
    for (size_t i = 0; i < index; i++)
        if (extremes[i].lane == extremes[index].lane && extremes[i].time_ms == extremes[index].time_ms)
            return true;
    return false;
}

void roofline_compute(struct roofline *roofline, const struct grid_tracks *tracks, struct grid_window window)
{
    *roofline = (struct roofline){0};
    struct thinning thinning = {.roofline = roofline, .most = window.columns};
    for (size_t track = 0; track < tracks->count; track++)
        for (size_t i = 0; i < tracks->items[track].lane_count; i++)
            read_lane(&thinning, tracks->items[track].lanes[i], track, window);
    for (size_t i = 0; i < EXTREME_COUNT; i++)
        if (!is_kept(&thinning, &thinning.extremes[i]) && !is_among_earlier_extremes(&thinning, i))
            *ARRAY_PUSH(&roofline->points) = thinning.extremes[i];
}

void roofline_destroy(struct roofline *roofline)
{
    free(roofline->points.items);
}
