#include "replay/analysis/totals/job_totals.h"

#include "replay/analysis/summary/job_energy.h"

#include <math.h>

/* So many rows of a job may get a power series with a place for each second. */
enum { MOST_DENSE_ROWS = 8 };

/* What one node gave to one row. Kept apart, these are added in the same order by any number of threads. */
struct row_sum {
    struct total *row;
    const struct lane *lane; /* of the latest entry */
    struct energy energy;
    double highest_w;
    int64_t from_ms, until_ms; /* in which that lane is known to belong to the row */
};

struct chunk_sums {
    ARRAY(struct row_sum) sums;
    size_t first_of_node, latest;
};

static struct total *find_row(struct job_totals *totals, struct row_query *query)
{
    const struct group *group = &totals->job->group;
    query->job = totals->job;
    query->until_ms = INT64_MAX;
    const char *label = totals->grouping->find_row(query);
    pthread_mutex_lock(&totals->lock);
    size_t count = totals->rows.totals.count;
    struct total *row = total_list_get(&totals->rows, label);
    if (totals->rows.totals.count > count && count < MOST_DENSE_ROWS && !totals->grouping->of_nodes)
        power_series_expect(&row->series, group->from_ms, group->to_ms, group->loop_count);
    pthread_mutex_unlock(&totals->lock);
    return row;
}

static struct row_sum *find_sum(struct job_totals *totals, struct chunk_sums *chunk, const struct lane *lane,
                                int64_t time_ms)
{
    struct row_sum *sum = chunk->sums.items ? &chunk->sums.items[chunk->latest] : NULL;
    if (sum && sum->lane == lane && time_ms >= sum->from_ms && time_ms < sum->until_ms)
        return sum;
    struct row_query query = {.node = lane->key.node, .lane = lane, .time_ms = time_ms};
    struct total *row = find_row(totals, &query);
    sum = NULL;
    for (size_t at = chunk->first_of_node; chunk->sums.items && at < chunk->sums.count && !sum; at++)
        sum = chunk->sums.items[at].row == row ? &chunk->sums.items[at] : NULL;
    if (!sum) {
        sum = ARRAY_PUSH(&chunk->sums);
        *sum = (struct row_sum){.row = row};
    }
    chunk->latest = (size_t)(sum - chunk->sums.items);
    sum->lane = lane;
    sum->from_ms = time_ms;
    sum->until_ms = query.until_ms;
    return sum;
}

static void begin_node(void *context, void *part, size_t node_index)
{
    (void)context;
    (void)node_index;
    struct chunk_sums *chunk = part;
    chunk->first_of_node = chunk->sums.count;
}

/* A batch step is a program only in the time that its steps leave to it. */
static bool has_time_of_entries(const struct job_totals *totals, const struct lane *lane)
{
    return totals->grouping->of_lanes && (step_is_allocation(lane->key.step) || !lane->under_earl);
}

static void add_entry(void *context, void *part, const struct ledger_entry *entry)
{
    struct job_totals *totals = context;
    const struct lane *lane = entry->lane;
    if (entry->begin_ms == entry->end_ms) {
        energy_add(&find_sum(totals, part, lane, MAX_OF(lane->from_ms, lane->to_ms - 1))->energy, entry);
        return;
    }
    for (struct ledger_entry piece = *entry; piece.begin_ms < entry->end_ms; piece.begin_ms = piece.end_ms) {
        struct row_sum *sum = find_sum(totals, part, lane, piece.begin_ms);
        piece.end_ms = MIN_OF(entry->end_ms, sum->until_ms);
        energy_add(&sum->energy, &piece);
        if (has_time_of_entries(totals, lane)) {
            pthread_mutex_lock(&totals->lock);
            total_add_time(sum->row, piece.begin_ms, piece.end_ms);
            pthread_mutex_unlock(&totals->lock);
        }
        if (piece.overlaps_by_rounding)
            continue;
        sum->highest_w = MAX_OF(sum->highest_w, piece.power_w);
        power_series_add(&sum->row->series, piece.begin_ms, piece.end_ms, piece.power_w);
    }
}

/* Adds the part of a holding that lies in a time. */
static void add_holding(struct total *total, const struct holding *holding, int64_t from_ms, int64_t to_ms)
{
    int64_t used_ms = MIN_OF(to_ms, holding->used_to_ms) - MAX_OF(from_ms, holding->used_from_ms);
    total->extent.node_s += (double)(to_ms - from_ms) / 1000;
    total->extent.held_s += holding->used_share * (double)MAX_OF(used_ms, 0) / 1000;
    total->extent.nodes++;
    total_add_time(total, from_ms, to_ms);
}

static void divide_holding(struct job_totals *totals, const struct holding *holding)
{
    struct row_query query = {.node = totals->job->nodes[holding->node_index], .time_ms = holding->from_ms};
    do {
        struct total *row = find_row(totals, &query);
        add_holding(row, holding, query.time_ms, MIN_OF(holding->to_ms, query.until_ms));
        query.time_ms = query.until_ms;
    } while (query.time_ms < holding->to_ms);
}

static void add_lane_time(struct job_totals *totals, const struct lane *lane)
{
    const struct runs *runs = &totals->job->runs;
    struct total *row =
        find_row(totals, &(struct row_query){.node = lane->key.node, .lane = lane, .time_ms = lane->from_ms});
    if (lane->key.app != 0 || lane->under_earl)
        *ARRAY_PUSH(&row->app_ids) = lane->key.app;
    for (const struct run *run = runs->items; run < runs->items + runs->count; run++) {
        int64_t from_ms = MAX_OF(lane->from_ms, run->from_ms);
        int64_t to_ms = MIN_OF(lane->to_ms, run->to_ms);
        if (to_ms < from_ms)
            continue;
        row->extent.node_s += (double)(to_ms - from_ms) / 1000;
        row->extent.nodes++;
        if (!has_time_of_entries(totals, lane))
            total_add_time(row, from_ms, to_ms);
    }
}

static void set_job(struct total *total, const struct job *job)
{
    total->extent.scope = job_energy_scope(job);
    total->jobs = 1;
    total->partial_jobs = job_is_partial(job);
    total->undated_jobs = !job_has_dates(job);
    total->unfinished_jobs = job->group.ending == ENDING_MISSING;
    total->job_id = job->id;
    total->array_job = job->array_job;
    total->in_array = job->in_array;
}

/* A program's row has neither the time that it left to others, nor less than what was measured of it. */
static void settle_lane_times(struct total *row)
{
    row->extent.scope = SCOPE_OF_APPS;
    row->extent.held_s = row->extent.node_s =
        fmax(row->extent.node_s - row->energy.yielded_s, row->energy.times[SCOPE_OF_APPS].covered_s);
    row->energy.yielded_s = 0;
    /* All that a daemon's record measured may have gone to the programs. */
    row->jobs = row->times.count > 0 || row->extent.node_s > (double)row->extent.nodes;
}

static void add_times(struct job_totals *totals)
{
    const struct job *job = totals->job;
    bool of_lanes = totals->grouping->of_lanes;
    for (size_t i = 0; i < job->holdings.count; i++) {
        struct holding holding = job_energy_holding(job, &totals->whole.energy, i);
        add_holding(&totals->whole, &holding, holding.from_ms, holding.to_ms);
        if (!of_lanes)
            divide_holding(totals, &holding);
    }
    for (size_t i = 0; of_lanes && i < job->group.lane_count; i++)
        add_lane_time(totals, job->group.lanes[i]);
    set_job(&totals->whole, job);
    for (size_t i = 0; i < totals->rows.totals.count; i++) {
        struct total *row = totals->rows.totals.items[i];
        set_job(row, job);
        if (of_lanes)
            settle_lane_times(row);
        else if (row->times.count == 0 && row->energy.last_ms)
            total_add_time(row, row->energy.first_ms, row->energy.last_ms);
    }
}

static int compare_labels(const void *a, const void *b)
{
    return strcmp((*(struct total *const *)a)->label, (*(struct total *const *)b)->label);
}

static void finish(void *context, void *parts, size_t count)
{
    struct job_totals *totals = context;
    for (struct chunk_sums *chunk = parts; chunk < (struct chunk_sums *)parts + count; chunk++) {
        for (size_t i = 0; i < chunk->sums.count; i++) {
            const struct row_sum *sum = &chunk->sums.items[i];
            energy_merge(&sum->row->energy, &sum->energy);
            sum->row->highest_entry_w = fmax(sum->row->highest_entry_w, sum->highest_w);
        }
        free(chunk->sums.items);
    }
    memory_sort(totals->rows.totals.items, totals->rows.totals.count, sizeof(struct total *), compare_labels);
    for (size_t i = 0; i < totals->rows.totals.count; i++)
        total_add_energy(&totals->whole, totals->rows.totals.items[i]);
    add_times(totals);
}

void job_totals_add_to_pass(struct job_totals *totals, const struct grouping *grouping, struct pass *pass)
{
    *totals = (struct job_totals){.job = pass->job, .grouping = grouping, .lock = PTHREAD_MUTEX_INITIALIZER};
    *ARRAY_PUSH(&pass->consumers) = (struct consumer){.context = totals,
                                                      .part_bytes = sizeof(struct chunk_sums),
                                                      .begin_node = begin_node,
                                                      .add_entry = add_entry,
                                                      .finish = finish};
}

void job_totals_destroy(struct job_totals *totals)
{
    total_list_destroy(&totals->rows);
    total_destroy(&totals->whole);
}
