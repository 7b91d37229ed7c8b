#include "replay/source/csv/csv_sink.h"

#include "replay/source/csv/csv_sums.h"

#include <inttypes.h>
#include <math.h>

/* Midway between one node's power and that of two. */
#define SUMMED_RATIO 1.5

struct old_lane {
    struct lane *lane;
    int64_t start_s;    /* when EAR's plug-in started, or 0 */
    struct lane *owner; /* the application of that step and node that has no loops */
    size_t owner_count;
};

/* An application of EAR 4.3, which prints no times. It waits for the loops that tell its start. */
struct undated {
    struct lane *lane;
    struct stored_record stored;
};

static uint64_t hash_place(const struct lane *lane)
{
    return hash_text(hash_number(lane->key.job, lane->key.step), lane->key.node);
}

static bool is_same_place(const void *item, const void *lane)
{
    const struct lane_key *have = &((const struct old_lane *)item)->lane->key;
    const struct lane_key *key = &((const struct lane *)lane)->key;
    return have->job == key->job && have->step == key->step && have->node == key->node;
}

static struct old_lane *find_old_lane(const struct csv_sink *sink, const struct lane *lane)
{
    return hash_table_find(&sink->old_lanes, hash_place(lane), is_same_place, lane);
}

static bool is_neighbour(const struct dataset *dataset, const struct lane_key *key)
{
    return !selection_may_want_job(dataset->selection, key->job) &&
           hash_table_has_text(&dataset->node_table, key->node);
}

bool csv_sink_skips(struct csv_sink *sink, enum record_kind kind, const struct lane_key *key)
{
    if (sink->counted) {
        dataset_count_lane(sink->dataset, sink->counted, key);
        return true;
    }
    if (sink->refused.node && lane_key_equals(&sink->refused, key))
        return true;
    if (sink->beside)
        return !is_neighbour(sink->beside, key);
    if (selection_may_want_job(sink->dataset->selection, key->job))
        return false;
    sink->passed_application |= kind == RECORD_APPLICATION;
    /* The dataset is asked all the same, because it lists the jobs that it passes over. */
    struct lane *lane;
    struct error unused;
    return dataset_lane(sink->dataset, key, sink->origin, &lane, &unused);
}

static void note_old_loop(struct csv_sink *sink, struct lane *lane, const struct csv_row *row)
{
    struct old_lane *old = find_old_lane(sink, lane);
    if (!old) {
        old = memory_zeroed(1, sizeof *old);
        old->lane = lane;
        hash_table_add(&sink->old_lanes, hash_place(lane), old);
    }
    int64_t start_s = row->record.time_ms / 1000 - row->elapsed_s;
    if (row->elapsed_s > 0 && start_s > 0 && (old->start_s == 0 || start_s < old->start_s))
        old->start_s = start_s;
}

/* Moves what an export's application row says of the writer to a record of its own. */
static void add_context(struct csv_sink *sink, struct lane *lane, struct record *application)
{
    struct record context;
    record_clear(&context);
    SLOTSET_EACH (slot, &application->present) {
        if (catalogue_at(slot)->records == IN_CONTEXT) {
            record_set(&context, slot, application->values[slot]);
            slotset_remove(&application->present, slot);
        }
    }
    if (slotset_next(&context.present, 0) < SLOT_COUNT)
        dataset_add(sink->dataset, lane, RECORD_CONTEXT, &context, 0);
}

static void keep_undated(struct csv_sink *sink, struct lane *lane, const struct record *record)
{
    *ARRAY_PUSH(&sink->undated) = (struct undated){
        lane, stored_record_make(sink->dataset->builder.encoder, RECORD_APPLICATION, record)};
}

/* A summary in the working directory must not keep the database or eacct from being asked for more. */
static void keep_mean(struct csv_sink *sink, const struct lane_key *key, unsigned nodes,
                      const struct record *mean)
{
    if (!sink->counted && !sink->beside && !sink->file->guessed)
        csv_means_keep(&sink->means, sink->dataset, sink->file->path, key, nodes, mean);
}

void csv_sink_add_summary(struct csv_sink *sink, const struct csv_summary_row *row)
{
    keep_mean(sink, &row->key, row->nodes, &row->mean);
}

static bool check_room(struct csv_sink *sink, struct error *error)
{
    if (!sink->will_fit || sink->dataset->lanes.count < DATASET_MANY_LANES)
        return true;
    bool fits = sink->will_fit(sink->context, error);
    sink->will_fit = NULL;
    return fits;
}

bool csv_sink_add(struct csv_sink *sink, struct csv_row *row, struct error *error)
{
    const struct csv_layout *layout = row->layout;
    bool old = !csv_layout_has(layout, COLUMN_APP);
    if (sink->counted) {
        dataset_count_lane(sink->dataset, sink->counted, &row->key);
        return true;
    }
    bool suspect = layout->kind == RECORD_APPLICATION && csv_layout_has(layout, COLUMN_START_DATE) &&
                   csv_sums_may_be(&row->record);
    unsigned nodes = suspect && sink->origin == ORIGIN_CSV ? csv_sums_count_nodes(&row->record) : 1;
    if (nodes > 1) {
        csv_sums_divide(&row->record, nodes);
        keep_mean(sink, &row->key, nodes, &row->record);
        return true;
    }
    if (sink->beside && !is_neighbour(sink->beside, &row->key))
        return true;
    struct lane *lane;
    if (!check_room(sink, error) || !dataset_lane(sink->dataset, &row->key, sink->origin, &lane, error))
        return false;
    if (!lane) {
        sink->refused = row->key;
        sink->refused.node = memcpy(sink->refused_node, row->node, sizeof row->node);
        return true;
    }
    if (layout->kind == RECORD_LOOP && old)
        note_old_loop(sink, lane, row);
    if (suspect && !sink->suspect)
        sink->suspect = sink->file->path;
    if (layout->kind == RECORD_APPLICATION)
        add_context(sink, lane, &row->record);
    if (layout->kind == RECORD_APPLICATION && old && !csv_layout_has(layout, SLOT_EARL_START) &&
        !csv_layout_has(layout, SLOT_JOB_START))
        keep_undated(sink, lane, &row->record);
    else
        dataset_add(sink->dataset, lane, layout->kind, &row->record, 0);
    return true;
}

static void add_undated(struct csv_sink *sink, const struct undated *undated)
{
    const struct old_lane *old = find_old_lane(sink, undated->lane);
    struct record record;
    if (!stored_record_read(&undated->stored, undated->lane->store, &record))
        return;
    double duration_s = record_number(&record, SLOT_ITERATION_TIME);
    if (old && old->start_s > 0 && duration_s > 0) {
        record_set_number(&record, SLOT_EARL_START, (double)old->start_s);
        record_set_number(&record, SLOT_EARL_END, (double)old->start_s + duration_s);
    }
    dataset_add(sink->dataset, undated->lane, RECORD_APPLICATION, &record, 0);
}

/* eacct 5.0 prints loops without the APPID that their application has. */
static void unite_loops(struct csv_sink *sink)
{
    struct dataset *dataset = sink->dataset;
    for (int pass = 0; pass < 2 && sink->old_lanes.count > 0; pass++) {
        for (size_t i = 0; i < dataset->lanes.count; i++) {
            struct lane *lane = dataset->lanes.items[i];
            struct old_lane *old = find_old_lane(sink, lane);
            if (!old || lane->origin != sink->origin)
                continue;
            if (pass == 0 && lane->key.app != 0 && lane->applications.count > 0 && lane->loops.count == 0) {
                old->owner = lane;
                old->owner_count++;
            } else if (pass == 1 && lane == old->lane && old->owner_count == 1) {
                series_take(&old->owner->loops, &lane->loops, &dataset->builder);
            }
        }
    }
}

static bool has_only_zeros(const struct lane *lane)
{
    SLOTSET_EACH (slot, &lane->loops.nonzero)
        if (metric_is_measured(catalogue_at(slot)))
            return false;
    return slotset_has(&lane->loops.present, SLOT_DEF_FREQ) &&
           slotset_has(&lane->loops.present, SLOT_DC_POWER);
}

/* From 5.2 on, a row of eacct's summary shows only beside the node's own: same times, a multiple of the
 * power. */
static bool has_summed_row(const struct lane *lane)
{
    struct record first;
    struct record other;
    if (lane->applications.count < 2 || !lane_application(lane, 0, &first))
        return false;
    for (size_t i = 1; lane_application(lane, i, &other); i++) {
        double ratio =
            record_number(&first, SLOT_DAEMON_DC_POWER) / record_number(&other, SLOT_DAEMON_DC_POWER);
        if (record_number(&first, SLOT_JOB_START) == record_number(&other, SLOT_JOB_START) &&
            record_number(&first, SLOT_JOB_END) == record_number(&other, SLOT_JOB_END) && ratio > 0 &&
            isfinite(ratio) && fmax(ratio, 1 / ratio) > SUMMED_RATIO)
            return true;
    }
    return false;
}

static uint64_t hash_application(const struct lane *lane)
{
    return hash_number(hash_number(lane->key.job, lane->key.step), lane->key.app);
}

static bool is_same_application(const void *item, const void *lane)
{
    const struct lane_key *have = &((const struct lane *)item)->key;
    const struct lane_key *key = &((const struct lane *)lane)->key;
    return have->job == key->job && have->step == key->step && have->app == key->app;
}

/*
 * From 5.2 on, eacct's summary has the header of its applications, but one row for all nodes. A second
 * node's row rules it out, and a second node that has only loops gives it away. Else only the rows' own
 * values can tell.
 */
static void check_for_summary(struct csv_sink *sink)
{
    struct dataset *dataset = sink->dataset;
    struct hash_table firsts = {0};
    bool per_node = false;
    for (size_t i = 0; i < dataset->lanes.count && !per_node; i++) {
        struct lane *lane = dataset->lanes.items[i];
        if (lane->origin != sink->origin || lane->applications.count == 0)
            continue;
        per_node = hash_table_find(&firsts, hash_application(lane), is_same_application, lane);
        hash_table_add(&firsts, hash_application(lane), lane);
    }
    const struct lane *other = NULL;
    bool has_loops = false;
    for (size_t i = 0; i < dataset->lanes.count && !per_node && !other; i++) {
        const struct lane *lane = dataset->lanes.items[i];
        if (lane->origin != sink->origin || lane->loops.count == 0)
            continue;
        const struct lane *first =
            hash_table_find(&firsts, hash_application(lane), is_same_application, lane);
        struct record record;
        has_loops = true;
        if (first && first != lane && lane_application(first, 0, &record) && csv_sums_may_be(&record))
            other = lane;
    }
    hash_table_destroy(&firsts, NULL);
    if (other)
        reporter_say(dataset->reporter, REPORT_DAMAGE,
                     "%s seems to be eacct's summary, in which one node has the power of all: job %" PRIu64
                     " also ran on %s, which has no application row; use eacct -l -c FILE",
                     sink->suspect, other->key.job, other->key.node);
    else if (!per_node && !has_loops && !csv_means_take_sums(&sink->means, dataset, sink->suspect))
        reporter_say(dataset->reporter, REPORT_WARNING,
                     "%s has one node for each step. If it is eacct's summary (-c without -l), that node has "
                     "the power of all the step's nodes; use eacct -l -c FILE",
                     sink->suspect);
}

/* Names the first lane that shows a sign of one of eacct's misleading files. */
static void warn_of(const struct csv_sink *sink, bool (*shows)(const struct lane *lane), const char *what)
{
    const struct dataset *dataset = sink->dataset;
    for (size_t i = 0; i < dataset->lanes.count; i++) {
        const struct lane *lane = dataset->lanes.items[i];
        if (lane->origin == sink->origin && shows(lane)) {
            reporter_say(dataset->reporter, REPORT_DAMAGE, "job %" PRIu64 " on %s: %s", lane->key.job,
                         lane->key.node, what);
            return;
        }
    }
}

bool csv_sink_close(struct csv_sink *sink, bool complete, struct error *error)
{
    dataset_flush(sink->dataset);
    for (size_t i = 0; i < sink->undated.count; i++) {
        add_undated(sink, &sink->undated.items[i]);
        free(sink->undated.items[i].stored.bytes);
    }
    free(sink->undated.items);
    unite_loops(sink);
    hash_table_destroy(&sink->old_lanes, free);
    if (sink->suspect && sink->origin == ORIGIN_CSV)
        check_for_summary(sink);
    complete = complete && csv_means_add_lanes(&sink->means, sink->dataset, sink->origin, error);
    csv_means_destroy(&sink->means);
    warn_of(sink, has_only_zeros,
            "every measurement in the loops is 0, which is what eacct prints for a PostgreSQL database; if "
            "so, read the database itself with --db");
    warn_of(sink, has_summed_row,
            "an application is there twice with very different power; leave out any summary that eacct -c "
            "wrote without -l, since it adds up the nodes");
    return complete;
}
