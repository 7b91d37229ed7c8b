#include "replay/model/job/holdings.h"

/* The nodes of a step report their starts and ends within this time of each other. */
enum { START_SPREAD_MS = 15000 };

/* A lane's time within one run. */
struct lane_time {
    const struct lane *lane;
    int64_t from_ms, to_ms;
};

/* A node's lanes within one run. All zero bytes if it has none. */
struct node_time {
    int64_t from_ms, to_ms;
    int64_t busy_ms;                     /* in which one of them ran */
    int64_t first_busy_ms, last_busy_ms; /* the same over all nodes, up to from_ms and up to to_ms */
};

struct holding_finder {
    const struct runs *runs;
    struct node_time *nodes; /* a place for each, empty between sums */
    struct lane_time *times;
};

struct holding_finder *holding_finder_create(const struct runs *runs, size_t node_count, size_t lane_count)
{
    struct holding_finder *finder = memory_zeroed(1, sizeof *finder);
    finder->runs = runs;
    finder->nodes = memory_zeroed(node_count, sizeof *finder->nodes);
    finder->times = memory_zeroed(lane_count, sizeof *finder->times);
    return finder;
}

void holding_finder_destroy(struct holding_finder *finder)
{
    free(finder->nodes);
    free(finder->times);
    free(finder);
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const struct lane_time *)a)->from_ms, ((const struct lane_time *)b)->from_ms);
}

/* Takes lanes in the order of their starts. */
static void add_lane(struct node_time *node, const struct lane_time *time)
{
    node->from_ms = node->to_ms ? node->from_ms : time->from_ms;
    node->busy_ms += MAX_OF(0, time->to_ms - MAX_OF(time->from_ms, node->to_ms));
    node->to_ms = MAX_OF(node->to_ms, time->to_ms);
}

static int compare_steps_and_starts(const void *a, const void *b)
{
    uint32_t x = ((const struct lane_time *)a)->lane->key.step;
    uint32_t y = ((const struct lane_time *)b)->lane->key.step;
    return x != y ? COMPARE(x, y) : compare_starts(a, b);
}

/* A lane whose end no record gives may have gone on, but only while its step did so without a break. */
static void extend_unfinished(struct lane_time *times, size_t count)
{
    memory_sort(times, count, sizeof *times, compare_steps_and_starts);
    for (size_t first = 0, end; first < count; first = end) {
        int64_t to_ms = times[first].to_ms;
        for (end = first + 1; end < count && times[end].lane->key.step == times[first].lane->key.step &&
                              (times[end].from_ms + CLOCK_ROUNDING_MS < to_ms ||
                               times[end].from_ms - times[first].from_ms <= START_SPREAD_MS);
             end++)
            to_ms = MAX_OF(to_ms, times[end].to_ms);
        for (size_t i = first; i < end; i++)
            times[i].to_ms = times[i].lane->unfinished ? to_ms : times[i].to_ms;
    }
}

/* Fills in the nodes, and returns the same for all of them together. */
static struct node_time time_nodes(struct holding_finder *finder, const struct run *run,
                                   struct lane *const *lanes, size_t lane_count)
{
    struct lane_time *times = finder->times;
    size_t count = 0;
    bool any_unfinished = false;
    for (size_t i = 0; i < lane_count; i++) {
        const struct lane *lane = lanes[i];
        times[count] =
            (struct lane_time){lane, MAX_OF(lane->from_ms, run->from_ms), MIN_OF(lane->to_ms, run->to_ms)};
        count += times[count].to_ms >= times[count].from_ms && times[count].to_ms != 0;
        any_unfinished |= lane->unfinished;
    }
    if (any_unfinished)
        extend_unfinished(times, count);
    memory_sort(times, count, sizeof *times, compare_starts);
    struct node_time all = {0};
    for (const struct lane_time *time = times; time < times + count; time++) {
        struct node_time *node = &finder->nodes[time->lane->node_index];
        int64_t busy_before_ms = all.busy_ms - MAX_OF(0, all.to_ms - time->from_ms);
        node->first_busy_ms = node->to_ms ? node->first_busy_ms : busy_before_ms;
        node->last_busy_ms = MAX_OF(node->last_busy_ms, busy_before_ms + time->to_ms - time->from_ms);
        add_lane(node, time);
        add_lane(&all, time);
    }
    return all;
}

static struct holding holding_of(size_t node_index, const struct node_time *node, const struct node_time *all)
{
    int64_t job_busy_ms = node->last_busy_ms - node->first_busy_ms;
    bool takes_turns = job_busy_ms - node->busy_ms > START_SPREAD_MS;
    return (struct holding){
        .node_index = node_index,
        .from_ms = all->from_ms,
        .to_ms = all->to_ms,
        .used_from_ms = node->from_ms - all->from_ms > START_SPREAD_MS ? node->from_ms : all->from_ms,
        .used_to_ms = all->to_ms - node->to_ms > START_SPREAD_MS ? node->to_ms : all->to_ms,
        .used_share = takes_turns ? (double)node->busy_ms / (double)job_busy_ms : 1};
}

struct held_time holding_finder_sum(struct holding_finder *finder, struct lane *const *lanes, size_t count,
                                    struct holdings *holdings)
{
    struct held_time sum = {0};
    for (size_t run = 0; run < finder->runs->count; run++) {
        struct node_time all = time_nodes(finder, &finder->runs->items[run], lanes, count);
        sum.duration_ms += all.to_ms - all.from_ms;
        for (size_t i = 0; i < count; i++) {
            struct node_time *node = &finder->nodes[lanes[i]->node_index];
            if (node->to_ms == 0)
                continue;
            struct holding holding = holding_of(lanes[i]->node_index, node, &all);
            sum.node_s += (double)(holding.to_ms - holding.from_ms) / 1000;
            sum.held_s += holding.used_share * (double)(holding.used_to_ms - holding.used_from_ms) / 1000;
            if (holdings)
                *ARRAY_PUSH(holdings) = holding;
            *node = (struct node_time){0};
        }
    }
    return sum;
}
