#include "replay/model/job/runs.h"

#include "replay/base/hash_table.h"
#include "replay/model/cursor.h"

enum { HOUR_MS = 3600 * 1000, DAY_MS = 24 * HOUR_MS };
/* No scheduler keeps a requeued job waiting this long. */
static const int64_t LONGEST_WAIT_MS = INT64_C(60) * DAY_MS;

/* What is known of a node while the lanes of a job are gone through. */
struct node_use {
    const char *node; /* a dataset has one copy of each name */
    int64_t free_ms;  /* from when the steps so far have left it */
    size_t run;       /* the number of runs when it was last used */
};

static bool is_node(const void *use, const void *node)
{
    return ((const struct node_use *)use)->node == node;
}

static struct node_use *find_node(struct hash_table *nodes, const struct lane *lane)
{
    uint64_t hash = hash_text(0, lane->key.node);
    struct node_use *use = hash_table_find(nodes, hash, is_node, lane->key.node);
    if (!use) {
        use = memory_zeroed(1, sizeof *use);
        use->node = lane->key.node;
        hash_table_add(nodes, hash, use);
    }
    return use;
}

static void move_lane(struct lane *lane, int64_t start_ms)
{
    lane->end_ms += start_ms - lane->start_ms;
    lane->start_ms = start_ms;
}

/* Puts each untimed step after the earlier steps on its nodes, and returns when the last of them ends. */
static int64_t place_in_turn(struct lane *const *lanes, size_t count, int64_t start_ms)
{
    struct hash_table nodes = {0};
    int64_t last_ms = start_ms;
    for (size_t first = 0, end; first < count && !step_is_allocation(lanes[first]->key.step); first = end) {
        int64_t free_ms = start_ms;
        for (end = first; end < count && lanes[end]->key.step == lanes[first]->key.step; end++)
            free_ms = MAX_OF(free_ms, find_node(&nodes, lanes[end])->free_ms);
        for (struct lane *const *lane = lanes + first; lane < lanes + end; lane++) {
            if ((*lane)->untimed)
                move_lane(*lane, free_ms);
            struct node_use *use = find_node(&nodes, *lane);
            use->free_ms = MAX_OF(use->free_ms, (*lane)->end_ms);
            last_ms = MAX_OF(last_ms, (*lane)->end_ms);
        }
    }
    hash_table_destroy(&nodes, free);
    return last_ms;
}

static void place_untimed(struct lane *const *lanes, size_t count)
{
    int64_t start_ms = INT64_MAX;
    int64_t batch_ms = 0;
    size_t leading = 0; /* lanes of the steps before the first timed one */
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        any |= lanes[i]->untimed;
        leading += leading == i && lanes[i]->untimed;
        if (!lanes[i]->untimed)
            start_ms = MIN_OF(start_ms, lanes[i]->start_ms);
        if (lanes[i]->key.step == STEP_BATCH && lanes[i]->key.app == 0)
            batch_ms = MAX_OF(batch_ms, lanes[i]->end_ms - lanes[i]->start_ms);
    }
    if (!any)
        return;
    while (leading > 0 && leading < count && lanes[leading - 1]->key.step == lanes[leading]->key.step)
        leading--;
    if (start_ms == INT64_MAX)
        start_ms = 0;
    else if (leading < count && !step_is_allocation(lanes[leading]->key.step))
        start_ms = MAX_OF(0, MIN_OF(start_ms, lanes[leading]->start_ms - place_in_turn(lanes, leading, 0)));
    /* Steps that would not fit into their batch step in turn must have run side by side. */
    int64_t in_turn_ms = place_in_turn(lanes, count, start_ms) - start_ms;
    bool side_by_side = batch_ms > 0 && in_turn_ms > batch_ms + batch_ms / 20 + CLOCK_ROUNDING_MS;
    for (size_t i = 0; i < count; i++)
        if (lanes[i]->untimed && (side_by_side || step_is_allocation(lanes[i]->key.step)))
            move_lane(lanes[i], start_ms);
}

/* A time in which a lane was at work. */
struct activity {
    const struct lane *lane;
    int64_t from_ms, to_ms;
    const char *user, *name; /* "" where unknown */
    bool resumes;            /* the lane was at work before, so one key served two runs */
};

struct activities {
    struct activity *items;
    size_t count, capacity;
};

/* A batch step begins before its other steps, also within the same second. */
static int64_t step_order(const struct lane *lane)
{
    return step_is_allocation(lane->key.step) ? -1 : (int64_t)lane->key.step;
}

static int compare_activities(const void *a, const void *b)
{
    const struct activity *x = a;
    const struct activity *y = b;
    return x->from_ms != y->from_ms ? COMPARE(x->from_ms, y->from_ms)
                                    : COMPARE(step_order(x->lane), step_order(y->lane));
}

/* Adds what the lane's samples cover, without their gaps. */
static void add_sampled_times(struct activities *activities, const struct lane *lane)
{
    struct cursor *cursor = cursor_open_window(lane, NULL, 0, CURSOR_REAL, lane->start_ms, lane->end_ms);
    size_t first = activities->count;
    for (const struct sample *sample; (sample = cursor_next(cursor));) {
        if (activities->count == first || sample->gap_ms > 0)
            *ARRAY_PUSH(activities) = (struct activity){lane, sample->begin_ms, 0, "", "", true};
        activities->items[activities->count - 1].to_ms = sample->end_ms;
    }
    cursor_close(cursor);
}

/* Lanes without an APPID, and the daemon's, are the same in each run on a node. Their records tell them
 * apart. */
static void add_activities(struct activities *activities, const struct lane *lane)
{
    if (!lane->ran_repeatedly) {
        *ARRAY_PUSH(activities) =
            (struct activity){lane, lane->start_ms, lane->end_ms, lane->user, lane->name, false};
        return;
    }
    struct record record;
    for (size_t i = 0; lane_application(lane, i, &record); i++) {
        int64_t from_ms = application_start_ms(&record);
        if (from_ms > 0)
            *ARRAY_PUSH(activities) = (struct activity){lane,
                                                        from_ms,
                                                        MAX_OF(from_ms, application_end_ms(&record)),
                                                        record_text(&record, SLOT_USER),
                                                        record_text(&record, SLOT_JOB_NAME),
                                                        true};
    }
    if (lane->loops.count > 0 && !lane_is_whole_node(lane))
        add_sampled_times(activities, lane);
}

/* What has been seen of the run so far. */
struct run_evidence {
    const struct lane *latest; /* that ended last */
    int64_t highest_step;      /* of those that srun started, or -1 */
    bool has_allocation;
    const char *user, *name; /* the last that were known */
};

static bool differ(const char *a, const char *b)
{
    return *a && *b && strcmp(a, b) != 0;
}

static bool is_other_user(const struct activity *next, const struct run_evidence *run)
{
    return user_is_known(next->user) && differ(next->user, run->user);
}

/* Whether the records show that a program belongs to the step that was running before a silence. */
static bool continues_step(const struct activity *next, const struct lane *latest, int64_t silence_ms)
{
    const struct lane *lane = next->lane;
    struct record record;
    if (next->resumes || latest->unfinished || silence_ms > LONGEST_WAIT_MS)
        return false;
    /* The plug-in saw both under a scheduler, and was told of no restart. */
    if (lane->job_cpus > 0 && latest->job_cpus > 0 && lane->restart_count == latest->restart_count)
        return true;
    double step_start_s = lane_application(lane, 0, &record) ? record_number(&record, SLOT_JOB_START) : 0;
    return step_start_s > 0 && step_start_s * 1000 < (double)(next->from_ms - silence_ms);
}

/* Whether the job began anew after a silence. A step may also pause between two of its programs. */
static bool starts_run(const struct activity *next, const struct run_evidence *run, int64_t silence_ms,
                       bool on_new_node)
{
    const struct lane *lane = next->lane;
    if (lane->restart_count != run->latest->restart_count && lane->restart_count > 0)
        return true;
    if (step_is_allocation(lane->key.step) ? !run->has_allocation : lane->key.step > run->highest_step)
        return silence_ms > LONGEST_WAIT_MS || is_other_user(next, run);
    bool step_restarts = step_is_allocation(lane->key.step) ? lane->key.app == 0 && next->resumes
                                                            : lane->key.step < run->highest_step;
    bool looks_new = on_new_node || run->latest->unfinished || silence_ms > HOUR_MS;
    return step_restarts || is_other_user(next, run) ||
           (looks_new && !continues_step(next, run->latest, silence_ms));
}

static bool starts_job(const struct activity *next, const struct run_evidence *run, int64_t silence_ms)
{
    const struct lane *lane = next->lane;
    return lane->restart_count == 0 && (is_other_user(next, run) || silence_ms > LONGEST_WAIT_MS ||
                                        (silence_ms > 7 * DAY_MS && differ(next->name, run->name)));
}

void runs_find(struct runs *runs, struct lane *const *lanes, size_t count)
{
    place_untimed(lanes, count);
    struct activities activities = {0};
    for (size_t i = 0; i < count; i++)
        add_activities(&activities, lanes[i]);
    memory_sort(activities.items, activities.count, sizeof *activities.items, compare_activities);
    struct hash_table nodes = {0};
    struct run_evidence evidence = {0};
    runs->count = 0;
    for (const struct activity *next = activities.items; next < activities.items + activities.count; next++) {
        const struct lane *lane = next->lane;
        struct node_use *node = find_node(&nodes, lane);
        int64_t silence_ms = runs->count > 0 ? next->from_ms - runs->items[runs->count - 1].to_ms : 0;
        if (!evidence.latest || (silence_ms > lane->rule->least_ms &&
                                 starts_run(next, &evidence, silence_ms, node->run != runs->count))) {
            bool new_job = !evidence.latest || starts_job(next, &evidence, silence_ms);
            *ARRAY_PUSH(runs) = (struct run){next->from_ms, next->from_ms, new_job};
            evidence = (struct run_evidence){lane, -1, false, "", ""};
        }
        struct run *run = &runs->items[runs->count - 1];
        evidence.latest = next->to_ms > run->to_ms ? lane : evidence.latest;
        run->to_ms = MAX_OF(run->to_ms, next->to_ms);
        node->run = runs->count;
        evidence.user = user_is_known(next->user) ? next->user : evidence.user;
        evidence.name = *next->name ? next->name : evidence.name;
        if (step_is_allocation(lane->key.step))
            evidence.has_allocation = true;
        else
            evidence.highest_step = MAX_OF(evidence.highest_step, (int64_t)lane->key.step);
    }
    hash_table_destroy(&nodes, free);
    free(activities.items);
}
