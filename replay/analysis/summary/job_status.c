#include "replay/analysis/summary/job_status.h"

#include "replay/base/hostlist.h"
#include "replay/model/cursor.h"

#include <math.h>

enum { AT_NODE, AT_PACKAGE, AT_DRAM, AT_GPU, POWER_COUNT = AT_GPU + WIDTH_GPU };

/* The last sample of a lane that has not ended. */
struct last_sample {
    const struct lane *lane;
    int64_t overdue_ms; /* from when its silence is too long */
    double powers_w[POWER_COUNT];
};

struct node_state {
    const struct lane *latest;
    bool reporting;
    double shares_w, gpus_w[WIDTH_GPU];
};

static struct last_sample read_last_sample(const struct lane *lane)
{
    uint16_t slots[POWER_COUNT] = {SLOT_DC_POWER, SLOT_PCK_POWER, SLOT_DRAM_POWER};
    for (unsigned gpu = 0; gpu < WIDTH_GPU; gpu++)
        slots[AT_GPU + gpu] = (uint16_t)(SLOT_GPU_POWER + gpu);
    struct last_sample last = {.lane = lane};
    int64_t patience_ms = lane->rule->least_ms;
    struct cursor *cursor =
        cursor_open_window(lane, slots, POWER_COUNT, CURSOR_REAL, lane->end_ms - 1, lane->end_ms);
    for (const struct sample *sample; (sample = cursor_next(cursor));) {
        patience_ms = MAX_OF(
            patience_ms, (int64_t)fmin(lane->rule->usual_distances * (double)sample->length_ms, TIME_MAX_MS));
        for (size_t i = 0; i < POWER_COUNT; i++)
            last.powers_w[i] = isfinite(sample->values[i].real) ? sample->values[i].real : 0;
    }
    cursor_close(cursor);
    last.overdue_ms = lane->end_ms + patience_ms;
    return last;
}

/* Applications that share a node each report their share of it, plus the whole power of their GPUs. */
static void add_last_sample(struct node_state *node, const struct last_sample *last)
{
    const double *powers_w = last->powers_w;
    double gpus_w = 0;
    for (unsigned gpu = 0; gpu < WIDTH_GPU; gpu++) {
        gpus_w += powers_w[AT_GPU + gpu];
        node->gpus_w[gpu] = fmax(node->gpus_w[gpu], powers_w[AT_GPU + gpu]);
    }
    node->shares_w +=
        powers_w[AT_NODE] > 0 ? powers_w[AT_NODE] - gpus_w : powers_w[AT_PACKAGE] + powers_w[AT_DRAM];
    node->reporting = true;
}

static void sum_nodes(struct job_status *status, const struct job *job, const struct node_state *nodes)
{
    ARRAY(const char *) quiet = {0};
    double power_w = 0;
    for (size_t i = 0; i < job->group.node_count; i++) {
        status->reporting += nodes[i].reporting;
        if (!nodes[i].reporting && nodes[i].latest->unfinished)
            *ARRAY_PUSH(&quiet) = job->nodes[i];
        power_w += nodes[i].shares_w;
        for (unsigned gpu = 0; gpu < WIDTH_GPU; gpu++)
            power_w += nodes[i].gpus_w[gpu];
    }
    status->power_w = power_w > 0 ? power_w : NAN;
    status->quiet = quiet.count;
    status->quiet_nodes = quiet.count > 0 ? hostlist_brief(quiet.items, quiet.count) : NULL;
    free(quiet.items);
}

void job_status_compute(struct job_status *status, const struct job *job, int64_t now_ms)
{
    *status = (struct job_status){.state = JOB_SILENT};
    struct node_state *nodes = memory_zeroed(job->group.node_count, sizeof *nodes);
    ARRAY(struct last_sample) lasts = {0};
    for (size_t i = 0; i < job->group.lane_count; i++) {
        const struct lane *lane = job->group.lanes[i];
        struct node_state *node = &nodes[lane->node_index];
        if (!node->latest || lane->end_ms > node->latest->end_ms)
            node->latest = lane;
        status->newest_ms = MAX_OF(status->newest_ms, lane->end_ms);
        if (!lane->unfinished)
            continue;
        struct last_sample last = read_last_sample(lane);
        *ARRAY_PUSH(&lasts) = last;
        status->overdue_ms = MAX_OF(status->overdue_ms, last.overdue_ms);
        if (last.overdue_ms >= now_ms)
            status->state = JOB_RUNNING;
    }
    /* A silent job is judged as it stood at its last record; so is one whose clock is ahead of ours. */
    int64_t judged_ms = status->state == JOB_RUNNING ? MAX_OF(now_ms, status->newest_ms) : status->newest_ms;
    for (size_t i = 0; i < lasts.count; i++)
        if (lasts.items[i].overdue_ms >= judged_ms)
            add_last_sample(&nodes[lasts.items[i].lane->node_index], &lasts.items[i]);
    sum_nodes(status, job, nodes);
    if (status->reporting == 0)
        status->state = JOB_FINISHED;
    free(lasts.items);
    free(nodes);
}
