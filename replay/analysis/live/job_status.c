#include "replay/analysis/live/job_status.h"

#include "replay/base/hostlist.h"
#include "replay/model/cursor.h"

#include <math.h>

/* EARL lengthens its period as a job goes on, so a gap up to this long may be its new period. */
enum { LONGEST_PERIOD_MS = 600000 };

/* The next step is waited for this many times as long as the shortest gap of the interval rule. */
enum { GAPS_BETWEEN_STEPS = 10 };

/* A lane that has no end. */
struct open_lane {
    const struct lane *lane;
    int64_t usual_ms;
    int64_t overdue_ms; /* from when its silence is too long */
    bool followed;      /* something began in its place after its last record */
};

struct open_lanes {
    struct open_lane *items;
    size_t count, capacity;
};

const char *job_state_name(enum job_state state)
{
    static const char *const names[JOB_STATES] = {"running", "between-steps", "silent", "finished",
                                                  "snapshot"};
    return names[state];
}

static int64_t last_distance_ms(const struct lane *lane)
{
    int64_t distance_ms = 0;
    int64_t from_ms = MAX_OF(lane->start_ms, lane->end_ms - LONGEST_PERIOD_MS);
    struct cursor *cursor = cursor_open_window(lane, NULL, 0, CURSOR_REAL, from_ms, lane->end_ms);
    for (const struct sample *sample; (sample = cursor_next(cursor));)
        if (sample->length_ms > 0)
            distance_ms = sample->length_ms + sample->gap_ms;
    cursor_close(cursor);
    return distance_ms;
}

static struct open_lane describe_open_lane(const struct job *job, const struct lane *lane,
                                           int64_t last_start_ms)
{
    const struct job_node *node = &job->on_node[lane->node_index];
    int64_t usual_ms = last_distance_ms(lane);
    double patience_ms = fmax((double)lane->rule->least_ms, lane->rule->usual_distances * (double)usual_ms);
    const struct lane *last_on_node = node->lanes[node->lane_count - 1];
    bool followed = usual_ms > 0 && ((last_on_node != lane && last_on_node->start_ms >= lane->end_ms) ||
                                     last_start_ms >= job_step_of(job, lane)->group.to_ms);
    /* One that has missed a record while another began was killed, and is not waited for. */
    if (followed)
        patience_ms = fmin(patience_ms, 2 * (double)usual_ms + CLOCK_ROUNDING_MS);
    return (struct open_lane){lane, usual_ms, lane->end_ms + (int64_t)fmin(patience_ms, TIME_MAX_MS),
                              followed};
}

static struct open_lanes list_open_lanes(struct job_status *status, const struct job *job)
{
    struct lane *const *lanes = job->group.lanes;
    int64_t last_start_ms = 0;
    for (size_t i = 0; i < job->group.lane_count; i++) {
        struct node_status *node = &status->nodes[lanes[i]->node_index];
        node->last_ms = MAX_OF(node->last_ms, lanes[i]->end_ms);
        status->newest_ms = MAX_OF(status->newest_ms, lanes[i]->end_ms);
        last_start_ms = MAX_OF(last_start_ms, lanes[i]->start_ms);
    }
    struct open_lanes open = {0};
    for (size_t i = 0; i < job->group.lane_count; i++)
        if (lanes[i]->unfinished)
            *ARRAY_PUSH(&open) = describe_open_lane(job, lanes[i], last_start_ms);
    return open;
}

/* The daemon reports the batch step when the job ends. */
static bool has_reported_its_end(const struct job *job, int64_t newest_ms)
{
    for (size_t i = 0; i < job->group.lane_count; i++) {
        const struct lane *lane = job->group.lanes[i];
        if (step_is_allocation(lane->key.step) && !lane->unfinished && !lane->under_earl &&
            lane->end_ms >= newest_ms - CLOCK_ROUNDING_MS)
            return true;
    }
    return false;
}

static enum job_state find_state(struct job_status *status, const struct job *job,
                                 const struct open_lanes *open, int64_t now_ms)
{
    if (has_reported_its_end(job, status->newest_ms))
        return JOB_FINISHED;
    bool runs = false;
    bool ran_to_the_last = false;
    for (const struct open_lane *each = open->items; each < open->items + open->count; each++) {
        runs |= each->overdue_ms >= MAX_OF(now_ms, status->newest_ms);
        ran_to_the_last |= each->overdue_ms >= status->newest_ms && !each->followed;
    }
    if (!(job->origins >> ORIGIN_TIMELINE & 1))
        return ran_to_the_last ? JOB_SNAPSHOT : JOB_FINISHED;
    if (runs || ran_to_the_last)
        return runs ? JOB_RUNNING : JOB_SILENT;
    int64_t awaited_ms = status->newest_ms + GAPS_BETWEEN_STEPS * job->group.lanes[0]->rule->least_ms;
    if (now_ms > awaited_ms)
        return JOB_FINISHED;
    status->expiry_ms = awaited_ms;
    return JOB_BETWEEN_STEPS;
}

/* The daemon's samples come seldom, so they set a node's times only where EARL gives none. */
static void add_reporting_lane(struct job_status *status, const struct open_lane *open, bool *has_earl)
{
    const struct lane *lane = open->lane;
    struct node_status *node = &status->nodes[lane->node_index];
    *ARRAY_PUSH(&status->lanes) = lane;
    node->reporting = true;
    node->usual_ms = MAX_OF(node->usual_ms, open->usual_ms);
    if (lane->loops.count == 0 || (*has_earl && !lane->under_earl))
        return;
    bool is_first = node->known_ms == 0 || lane->under_earl != *has_earl;
    node->known_ms = is_first ? lane->end_ms : MIN_OF(node->known_ms, lane->end_ms);
    *has_earl = lane->under_earl;
}

/* A silent job is judged as it stood at its last record; so is one whose clock is ahead of ours. */
static void judge_nodes(struct job_status *status, const struct job *job, const struct open_lanes *open,
                        int64_t now_ms)
{
    bool runs = status->state == JOB_RUNNING;
    int64_t judged_ms = runs ? MAX_OF(now_ms, status->newest_ms) : status->newest_ms;
    bool *has_earl = memory_zeroed(job->group.node_count, sizeof *has_earl);
    for (const struct open_lane *each = open->items; each < open->items + open->count; each++) {
        size_t node = each->lane->node_index;
        if (each->overdue_ms < judged_ms || (each->followed && !runs)) {
            status->nodes[node].quiet |= !each->followed;
            continue;
        }
        add_reporting_lane(status, each, &has_earl[node]);
        status->expiry_ms = runs ? MIN_OF(status->expiry_ms, each->overdue_ms) : status->expiry_ms;
    }
    free(has_earl);
}

static void count_nodes(struct job_status *status, const struct job *job)
{
    ARRAY(const char *) quiet = {0};
    for (size_t i = 0; i < job->group.node_count; i++) {
        struct node_status *node = &status->nodes[i];
        node->quiet &= !node->reporting;
        status->reporting += node->reporting;
        if (node->quiet)
            *ARRAY_PUSH(&quiet) = job->nodes[i];
    }
    status->quiet = quiet.count;
    status->quiet_nodes = quiet.count > 0 ? hostlist_brief(quiet.items, quiet.count) : NULL;
    free(quiet.items);
}

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE((uintptr_t) * (const struct lane *const *)a, (uintptr_t) * (const struct lane *const *)b);
}

void job_status_compute(struct job_status *status, const struct job *job, int64_t now_ms)
{
    job_status_destroy(status);
    *status = (struct job_status){.expiry_ms = INT64_MAX,
                                  .nodes = memory_zeroed(job->group.node_count, sizeof *status->nodes)};
    struct open_lanes open = list_open_lanes(status, job);
    status->state = find_state(status, job, &open, now_ms);
    if (status->state != JOB_FINISHED && status->state != JOB_BETWEEN_STEPS)
        judge_nodes(status, job, &open, now_ms);
    count_nodes(status, job);
    memory_sort(status->lanes.items, status->lanes.count, sizeof(struct lane *), compare_addresses);
    free(open.items);
}

void job_status_destroy(struct job_status *status)
{
    free(status->quiet_nodes);
    free(status->nodes);
    free(status->lanes.items);
    memset(status, 0, sizeof *status);
}

bool job_status_lane_runs(const struct job_status *status, const struct lane *lane)
{
    return status->state != JOB_SILENT && status->lanes.count > 0 &&
           bsearch(&lane, status->lanes.items, status->lanes.count, sizeof(struct lane *), compare_addresses);
}
