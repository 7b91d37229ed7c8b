#include "replay/model/job/node_lanes.h"

#include "replay/model/job/lane_description.h"

static int compare_starts(const void *a, const void *b)
{
    const struct lane *x = *(const struct lane *const *)a;
    const struct lane *y = *(const struct lane *const *)b;
    return x->start_ms != y->start_ms ? COMPARE(x->start_ms, y->start_ms) : COMPARE(x->key.app, y->key.app);
}

/*
 * A process that ends in _exit or exec sends no application record, though its parent finishes. And of the
 * programs that a task runs in turn, the database keeps one record, which has the times of the whole step.
 */
static void mark_others_finished(struct lane *const *lanes, size_t count)
{
    int64_t from_ms = INT64_MAX;
    int64_t until_ms = -1;
    struct record record;
    for (size_t i = 0; count > 1 && i < count; i++) {
        if (lanes[i]->unfinished || !lane_application(lanes[i], 0, &record) ||
            !application_is_by_earl(lanes[i], &record))
            continue;
        double step_start_ms = 1000 * record_number(&record, SLOT_JOB_START);
        bool earlier = step_start_ms > 0 && step_start_ms < (double)lanes[i]->start_ms;
        from_ms = MIN_OF(from_ms, earlier ? (int64_t)step_start_ms : lanes[i]->start_ms);
        until_ms = MAX_OF(until_ms, lanes[i]->end_ms);
    }
    for (size_t i = 0; i < count; i++) {
        struct lane *lane = lanes[i];
        int64_t first_ms = lane->loops.count > 0 ? lane->loops.blocks.items[0].first_ms : lane->start_ms;
        /* EAR cuts the end to a whole second. */
        if (lane->applications.count == 0 && first_ms >= from_ms && lane->end_ms < until_ms + 1000)
            lane->unfinished = false;
    }
}

/* The daemon learns when a step began only at its end, so its first sample of the step may reach back
 * further. */
static void fit_daemon_samples(struct lane *const *lanes, size_t count)
{
    struct lane *sampled = NULL;
    int64_t start_ms = INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        if (lanes[i]->applications.count > 0)
            start_ms = MIN_OF(start_ms, lanes[i]->start_ms);
        else if (lane_is_whole_node(lanes[i]))
            sampled = lanes[i];
    }
    if (sampled && start_ms > sampled->start_ms &&
        start_ms <= sampled->loops.blocks.items[0].first_ms + CLOCK_ROUNDING_MS)
        sampled->start_ms = sampled->from_ms = MIN_OF(start_ms, sampled->end_ms);
}

/*
 * A source that names no applications, such as CSV without APPID, puts under app 0 the records that another
 * source puts under their ids. Only the more trusted of the two is kept. These are the least trusted origins
 * to keep: `unnamed` for lanes of app 0, `named` for the others.
 */
struct trust {
    enum origin unnamed, named;
};

static struct trust find_trust(struct lane *const *lanes, size_t count)
{
    struct trust trust = {ORIGIN_COUNT, ORIGIN_COUNT};
    for (size_t i = 0; i < count; i++) {
        enum origin *other = lanes[i]->key.app == 0 ? &trust.named : &trust.unnamed;
        if (lane_has_measurements(lanes[i]))
            *other = MIN_OF(*other, lanes[i]->origin);
    }
    return trust;
}

static void swap(struct lane **a, struct lane **b)
{
    struct lane *lane = *a;
    *a = *b;
    *b = lane;
}

size_t node_lanes_prepare(struct lane **lanes, size_t count, struct series_builder *builder)
{
    struct trust trust = find_trust(lanes, count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct lane *lane = lanes[i];
        if (lane->origin > (lane->key.app == 0 ? trust.unnamed : trust.named))
            continue;
        series_sort(&lane->loops, builder);
        if (!lane_has_measurements(lane))
            continue;
        swap(&lanes[i], &lanes[kept++]);
        lane_describe(lane);
    }
    fit_daemon_samples(lanes, kept);
    memory_sort(lanes, kept, sizeof(struct lane *), compare_starts);
    for (size_t i = 1; kept == 0 && i < count; i++)
        if (lanes[i]->origin < lanes[0]->origin)
            swap(&lanes[i], &lanes[0]);
    for (size_t i = MAX_OF(kept, 1); i < count; i++) {
        /* A less trusted origin would only repeat the events that came with the lane. */
        if (lanes[i]->origin <= lanes[0]->origin)
            series_take(&lanes[0]->events, &lanes[i]->events, builder);
    }
    for (size_t i = 0; i < MAX_OF(kept, 1); i++)
        series_sort(&lanes[i]->events, builder);
    if (kept == 0 && lanes[0]->events.count > 0)
        lane_describe(lanes[kept++]);
    mark_others_finished(lanes, kept);
    return kept;
}
