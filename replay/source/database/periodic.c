#include "replay/source/database/periodic.h"

#include <inttypes.h>

static const struct {
    const char *column;
    unsigned slot; /* SLOT_EXTRA for that of all GPUs */
    bool is_energy;
} sensors[] = {
    {"dc_energy", SLOT_DC_POWER, true},     {"pck_energy", SLOT_PCK_POWER, true},
    {"dram_energy", SLOT_DRAM_POWER, true}, {"gpu_energy", SLOT_EXTRA, true},
    {"avg_f", SLOT_AVG_CPUFREQ, false},     {"temp", SLOT_TEMPERATURE, false},
};

enum { COLUMN_NODE, COLUMN_START, COLUMN_END, COLUMN_STEP, COLUMN_SENSORS = COLUMN_STEP };

struct sampler {
    struct dataset *dataset;
    const struct periodic_request *request;
    struct spans *spans;
    enum origin origin;
    char *node; /* of the last interval */
    size_t next_share;
    int64_t intervals, intervals_s;
    struct record record;
};

static bool receive_step_node(void *context, const struct sql_cell *row, struct error *error)
{
    (void)error;
    const struct sampler *sampler = context;
    struct lane_key key = {.job = sampler->request->job,
                           .step = (uint32_t)cell_integer(row[COLUMN_STEP]),
                           .node = cell_text(row[COLUMN_NODE])};
    if (*key.node && sampler->request->wants(sampler->request->context, &key))
        spans_add_timed_node(sampler->spans, &key, cell_integer(row[COLUMN_START]),
                             cell_integer(row[COLUMN_END]));
    return true;
}

/* A running step has no other trace, and psql.so of EAR 4.3 stores no application to name the nodes. */
static bool read_step_nodes(struct database *database, struct sampler *sampler, struct error *error)
{
    struct sql_cell job = {CELL_ID, .integer = (int64_t)sampler->request->job};
    struct query query = {database, "reading periodic metrics", .arguments = &job};
    query_put(&query, "SELECT node_id, min(start_time), max(end_time), step_id FROM {periodic_metrics}"
                      " WHERE job_id = ?0 AND start_time > 0 GROUP BY 1, 4 ORDER BY 1, 4");
    return query_run(&query, receive_step_node, sampler, error);
}

/* Adds the record as the span's sample from where its samples end until `end_s`. */
static bool add_sample(const struct sampler *sampler, struct lane_span *span, struct record *record,
                       int64_t end_s, struct error *error)
{
    struct lane *lane;
    if (!dataset_lane(sampler->dataset, &span->key, sampler->origin, &lane, error))
        return false;
    record->time_ms = end_s * 1000;
    record_set_number(record, SLOT_WHOLE_NODE, 1);
    record_set_number(record, SLOT_WINDOW, (double)(end_s - span->sampled_until_s));
    span->sampled_until_s = end_s;
    if (lane)
        dataset_add(sampler->dataset, lane, RECORD_LOOP, record, 0);
    return true;
}

/* A sample reaches back to the one before it, so a hole takes an empty sample or it would be bridged. */
static bool add_piece(struct sampler *sampler, struct lane_span *span, int64_t start_s, int64_t end_s,
                      struct error *error)
{
    if (end_s <= MAX_OF(start_s, span->sampled_until_s))
        return true;
    if (start_s > span->sampled_until_s) {
        struct record empty;
        record_clear(&empty);
        if (!add_sample(sampler, span, &empty, start_s, error))
            return false;
    }
    return add_sample(sampler, span, &sampler->record, end_s, error);
}

/* EAR stores 0 for what it could not measure. */
static void read_sensors(struct sampler *sampler, const struct sql_cell *row, int64_t length_s)
{
    record_clear(&sampler->record);
    for (size_t i = 0; i < COUNT_OF(sensors); i++) {
        double value = cell_real(row[COLUMN_SENSORS + i]);
        if (!(value > 0))
            continue;
        int slot = sensors[i].slot != SLOT_EXTRA ? (int)sensors[i].slot
                                                 : extras_all_gpus_slot(dataset_extras(sampler->dataset));
        if (slot >= 0)
            record_set_number(&sampler->record, (unsigned)slot,
                              sensors[i].is_energy ? value / (double)length_s : value);
    }
}

/* The server's order of nodes need not be ours. */
static void seek_node(struct sampler *sampler, const char *node)
{
    free(sampler->node);
    sampler->node = text_copy(node);
    sampler->next_share = 0;
    for (size_t end = sampler->spans->shares.count; sampler->next_share < end;) {
        size_t middle = sampler->next_share + (end - sampler->next_share) / 2;
        if (strcmp(sampler->spans->shares.items[middle].span->key.node, node) < 0)
            sampler->next_share = middle + 1;
        else
            end = middle;
    }
}

/* A node's intervals come in the order of its shares, so each is read once. */
static bool receive_interval(void *context, const struct sql_cell *row, struct error *error)
{
    struct sampler *sampler = context;
    const char *node = cell_text(row[COLUMN_NODE]);
    int64_t start_s = cell_integer(row[COLUMN_START]);
    int64_t end_s = cell_integer(row[COLUMN_END]);
    read_sensors(sampler, row, end_s - start_s);
    if (!sampler->node || strcmp(node, sampler->node) != 0)
        seek_node(sampler, node);
    bool used = false;
    for (; sampler->next_share < sampler->spans->shares.count; sampler->next_share++) {
        const struct time_share *share = &sampler->spans->shares.items[sampler->next_share];
        if (strcmp(share->span->key.node, node) != 0 || share->start_s >= end_s)
            break;
        if (share->end_s <= start_s)
            continue;
        if (!add_piece(sampler, share->span, MAX_OF(start_s, share->start_s), MIN_OF(end_s, share->end_s),
                       error))
            return false;
        used = true;
        if (share->end_s > end_s)
            break;
    }
    sampler->intervals += used;
    sampler->intervals_s += used ? end_s - start_s : 0;
    return true;
}

/* An interval names one job, whichever came last, so they are chosen by node and time. */
static bool read_intervals(struct database *database, struct sampler *sampler, struct error *error)
{
    if (sampler->spans->shares.count == 0)
        return true;
    ARRAY(struct sql_cell) nodes = {0};
    struct sql_cell times_s[] = {{CELL_INTEGER, .integer = INT32_MAX}, {CELL_INTEGER, .integer = 0}};
    for (size_t i = 0; i < sampler->spans->shares.count; i++) {
        const struct time_share *share = &sampler->spans->shares.items[i];
        const char *node = share->span->key.node;
        if (i == 0 || strcmp(node, share[-1].span->key.node) != 0)
            *ARRAY_PUSH(&nodes) = (struct sql_cell){CELL_TEXT, .text = node};
        times_s[0].integer = MIN_OF(times_s[0].integer, share->start_s);
        times_s[1].integer = MAX_OF(times_s[1].integer, share->end_s);
    }
    struct query query = {database, "reading periodic metrics", .arguments = times_s};
    query_put(&query, "SELECT node_id, start_time, end_time");
    for (size_t i = 0; i < COUNT_OF(sensors); i++)
        query_put(&query, ", {m.%s}", sensors[i].column);
    query_put(&query,
              " FROM {periodic_metrics} WHERE end_time > ?0 AND end_time < ?1 + " SQL_LONGEST_INTERVAL_S
              " AND start_time < ?1 AND start_time > 0 AND start_time < end_time");
    query_narrow(&query, "node_id", nodes.items, nodes.count);
    query_put(&query, " ORDER BY node_id, end_time, start_time");
    free(nodes.items);
    bool done = query_run(&query, receive_interval, sampler, error);
    free(sampler->node);
    return done;
}

static bool add_step_records(const struct sampler *sampler, struct error *error)
{
    const struct spans *spans = sampler->spans;
    for (size_t i = 0; i < spans->lanes.count; i++) {
        const struct lane_span *span = &spans->lanes.items[i];
        struct lane *lane = NULL;
        if (span->step && !dataset_lane(sampler->dataset, &span->key, sampler->origin, &lane, error))
            return false;
        if (lane)
            dataset_add(sampler->dataset, lane, RECORD_APPLICATION, span->step, 0);
    }
    return true;
}

static bool have_overlap(const struct spans *spans)
{
    int64_t unshared_s = 0;
    for (size_t i = 0; i < spans->lanes.count; i++)
        unshared_s += spans->lanes.items[i].end_s - spans->lanes.items[i].start_s;
    for (size_t i = 0; i < spans->shares.count; i++)
        unshared_s -= spans->shares.items[i].end_s - spans->shares.items[i].start_s;
    return unshared_s > 0;
}

static void report(const struct sampler *sampler)
{
    const struct periodic_request *request = sampler->request;
    struct reporter *reporter = sampler->dataset->reporter;
    if (sampler->intervals == 0) {
        if (sampler->spans->lanes.count > 0)
            reporter_say(reporter, REPORT_WARNING,
                         "job %" PRIu64
                         " has no timeline: %s, and periodic_metrics holds nothing for its time",
                         request->job, request->reason);
        return;
    }
    reporter_say(
        reporter, REPORT_WARNING,
        "job %" PRIu64 " is shown as whole-node data from periodic_metrics, one sample in %s, because %s. "
        "The values include all else that ran on its nodes%s",
        request->job, quantity_duration(sampler->intervals_s / sampler->intervals * 1000).text,
        request->reason,
        have_overlap(sampler->spans) ? "; where steps overlap, the one that started last has the time" : "");
}

bool periodic_load(struct database *database, struct dataset *dataset, const struct periodic_request *request,
                   struct spans *spans, struct error *error)
{
    struct sampler sampler = {
        .dataset = dataset, .request = request, .spans = spans, .origin = database->login->driver->origin};
    bool has_table = database_column(database, "periodic_metrics", NULL);
    if (has_table && !read_step_nodes(database, &sampler, error))
        return false;
    spans_share_out(spans);
    if (!add_step_records(&sampler, error) || (has_table && !read_intervals(database, &sampler, error)))
        return false;
    dataset_flush(dataset);
    report(&sampler);
    return true;
}
