#include "replay/analysis/bins/roofline.h"

#include "common/vector.h"

/* The most and the least of the rate, the traffic and their ratio. */
enum { EXTREME_COUNT = 6 };

/* The points of a chunk of nodes, or of all. */
struct thinning {
    ARRAY(struct roofline_point) points;
    uint64_t sample_count;
    uint64_t mask; /* a point is kept if its hash has none of these bits */
    struct roofline_point extremes[EXTREME_COUNT];
    double scores[EXTREME_COUNT];
};

struct lane_points {
    const struct roofline *roofline;
    struct thinning *thinning;
    struct roofline_point point; /* the latest */
};

static int compare_points(const void *a, const void *b)
{
    const struct roofline_point *x = a;
    const struct roofline_point *y = b;
    return x->order != y->order ? COMPARE(x->order, y->order) : COMPARE(x->number, y->number);
}

/* By hash and not every nth, which could beat against the period of the program's phases. */
static inline bool is_kept(const struct thinning *thinning, struct roofline_point point)
{
    return (hash_number(hash_number(0, point.track), (uint64_t)point.time_ms) & thinning->mask) == 0;
}

static void keep_point(struct thinning *thinning, struct roofline_point point, size_t most)
{
    *ARRAY_PUSH(&thinning->points) = point;
    if (thinning->points.count <= most)
        return;
    thinning->mask = thinning->mask << 1 | 1;
    size_t kept = 0;
    for (size_t i = 0; i < thinning->points.count; i++)
        if (is_kept(thinning, thinning->points.items[i]))
            thinning->points.items[kept++] = thinning->points.items[i];
    thinning->points.count = kept;
}

static void offer_extreme(struct thinning *thinning, struct roofline_point point)
{
    double intensity = point.gflops / point.gbs;
    const double scores[EXTREME_COUNT] = {point.gflops, -point.gflops, point.gbs,
                                          -point.gbs,   intensity,     -intensity};
    for (size_t i = 0; i < EXTREME_COUNT; i++) {
        if (!thinning->extremes[i].lane || scores[i] > thinning->scores[i] ||
            (scores[i] == thinning->scores[i] && compare_points(&point, &thinning->extremes[i]) < 0)) {
            thinning->extremes[i] = point;
            thinning->scores[i] = scores[i];
        }
    }
}

static void *begin_lane(void *context, void *part, struct lane *const *lane, struct slotset *wanted)
{
    const struct roofline *roofline = context;
    const struct track_place *place = grid_tracks_find(roofline->tracks, lane, roofline->window);
    if (!place || !slotset_has(&(*lane)->loops.nonzero, SLOT_GFLOPS))
        return NULL;
    slotset_add(wanted, SLOT_GFLOPS);
    slotset_add(wanted, SLOT_GBS);
    struct lane_points *points = memory_zeroed(1, sizeof *points);
    *points =
        (struct lane_points){roofline, part, {.lane = *lane, .track = place->track, .order = place->order}};
    return points;
}

/* The rows that may hold an extreme. Most lie well within those found so far. */
INLINED uint64_t find_outer_rows(const struct thinning *thinning, const struct lane_block *block)
{
    if (!thinning->extremes->lane)
        return UINT64_MAX;
    vector_natural inner = {0};
    const double *scores = thinning->scores;
    for (size_t row = 0; row < block->samples.rows; row += VECTOR_WIDTH) {
        vector_real gflops = vector_load(block->values[SLOT_GFLOPS] + row);
        vector_real gbs = vector_load(block->values[SLOT_GBS] + row);
        vector_real intensity = gflops / gbs;
        inner |= vector_row_bits((gflops < scores[0]) & (gflops > -scores[1]) & (gbs < scores[2]) &
                                     (gbs > -scores[3]) & (intensity < scores[4]) & (intensity > -scores[5]),
                                 row);
    }
    return ~vector_rows(inner);
}

VECTORISED static void add_block(void *state, const struct lane_block *block)
{
    struct lane_points *points = state;
    struct thinning *thinning = points->thinning;
    struct grid_window window = points->roofline->window;
    uint64_t outer_rows = find_outer_rows(thinning, block);
    struct roofline_point point = points->point;
    for (size_t row = lane_block_first_row(block, window.from_ms); row < block->samples.rows; row++) {
        point.number++;
        point.time_ms = block->samples.end_ms[row];
        point.gflops = block->values[SLOT_GFLOPS][row];
        point.gbs = block->values[SLOT_GBS][row];
        if (!(point.gflops > 0 && point.gbs > 0))
            continue;
        thinning->sample_count++;
        if (outer_rows >> row & 1)
            offer_extreme(thinning, point);
        if (is_kept(thinning, point))
            keep_point(thinning, point, window.columns);
    }
    points->point = point;
}

static bool is_among_earlier_extremes(const struct thinning *thinning, size_t index)
{
    const struct roofline_point *extremes = thinning->extremes;
    for (size_t i = 0; i < index; i++)
        if (extremes[i].lane == extremes[index].lane && extremes[i].time_ms == extremes[index].time_ms)
            return true;
    return false;
}

static void finish(void *context, void *parts, size_t count)
{
    struct roofline *roofline = context;
    struct thinning *chunks = parts;
    struct thinning all = {0};
    for (size_t i = 0; i < count; i++)
        all.mask |= chunks[i].mask;
    for (struct thinning *chunk = chunks; chunk < chunks + count; chunk++) {
        roofline->sample_count += chunk->sample_count;
        for (size_t i = 0; i < EXTREME_COUNT && chunk->sample_count > 0; i++)
            offer_extreme(&all, chunk->extremes[i]);
        for (size_t i = 0; i < chunk->points.count; i++)
            if (is_kept(&all, chunk->points.items[i]))
                keep_point(&all, chunk->points.items[i], roofline->window.columns);
        free(chunk->points.items);
    }
    memory_sort(all.points.items, all.points.count, sizeof *all.points.items, compare_points);
    for (size_t i = 0; i < EXTREME_COUNT; i++)
        if (!is_kept(&all, all.extremes[i]) && !is_among_earlier_extremes(&all, i))
            *ARRAY_PUSH(&all.points) = all.extremes[i];
    roofline->points.items = all.points.items;
    roofline->points.count = roofline->points.capacity = all.points.count;
}

void roofline_add_to_pass(struct pass *pass, struct roofline *roofline, const struct grid_tracks *tracks,
                          struct grid_window window)
{
    *roofline = (struct roofline){.tracks = tracks, .window = window};
    *ARRAY_PUSH(&pass->consumers) = (struct consumer){
        roofline,         sizeof(struct thinning), .begin_lane = begin_lane, .add_block = add_block,
        .end_lane = free, .finish = finish};
}

void roofline_destroy(struct roofline *roofline)
{
    free(roofline->points.items);
}
