#include "replay/output/export/table.h"

#include "replay/analysis/ledger/energy.h"
#include "replay/analysis/pass/lane_store.h"
#include "replay/analysis/regions/region_track.h"
#include "replay/output/export/csv_field.h"

#include <math.h>

/* In the order in which put_row writes them. */
static const char *const fixed_columns[] = {"job_id", "step_id", "app_id",   "node",    "start",
                                            "end",    "seconds", "energy_j", "power_w", "energy_quality",
                                            "record"};
static const char *const region_columns[] = {"region", "region_frac"};

struct table_writer {
    const struct sample_table *table;
    const struct regions *regions;
    struct lane_store store;
    struct region_track track;
    int64_t *region_ms; /* by region, for the current row */
    struct buffer line;
    struct buffer lane_start; /* the columns that all of a lane's rows have */
};

struct table_row {
    int64_t begin_ms, end_ms, covered_ms;
    const double *values; /* NULL without a sample */
    struct energy energy;
};

void table_add_slot(struct sample_table *table, uint16_t slot)
{
    for (size_t i = 0; i < table->slots.count; i++)
        if (table->slots.items[i] == slot)
            return;
    *ARRAY_PUSH(&table->slots) = slot;
}

void table_add_present_slots(struct sample_table *table, const struct view *view)
{
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        const struct metric *metric = catalogue_at(slot);
        for (size_t i = 0; i < view->job_count && (slot >= SLOT_EXTRA || metric_is_measured(metric)); i++) {
            const struct group *group = &view->jobs[i].group;
            /* An idle GPU's 0 is a value, if another GPU shows that the metric is measured. */
            if (slotset_has(&group->nonzero, slot) ||
                (metric->scope == SCOPE_GPU && slotset_has_metric(&group->nonzero, metric) &&
                 slotset_devices(&group->nonzero, SCOPE_GPU) >> (slot - metric->slot) & 1))
                table_add_slot(table, (uint16_t)slot);
        }
    }
}

static bool is_own_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(fixed_columns); i++)
        if (strcmp(name, fixed_columns[i]) == 0 ||
            strcmp(name, region_columns[i % COUNT_OF(region_columns)]) == 0)
            return true;
    return catalogue_by_name(name) != NULL;
}

static void put_metric_name(struct buffer *line, const struct sample_table *table, uint16_t slot)
{
    const struct metric *metric = catalogue_at(slot);
    if (slot >= SLOT_EXTRA) {
        const char *column = table->extras->names[slot - SLOT_EXTRA];
        char *name = text_format("%s%s", is_own_name(column) ? "extra_" : "", column);
        csv_field_text(line, name);
        free(name);
    } else if (metric->scope == SCOPE_NODE) {
        buffer_put(line, metric->name);
    } else {
        buffer_format(line, "%s_%d", metric->name, slot - metric->slot);
    }
}

void table_write_header(const struct sample_table *table)
{
    struct buffer line = {0};
    for (size_t i = 0; i < COUNT_OF(fixed_columns); i++)
        buffer_format(&line, "%s%s", i > 0 ? "," : "", fixed_columns[i]);
    for (size_t i = 0; table->with_regions && i < COUNT_OF(region_columns); i++)
        buffer_format(&line, ",%s", region_columns[i]);
    for (size_t i = 0; i < table->slots.count; i++) {
        buffer_put(&line, ",");
        put_metric_name(&line, table, table->slots.items[i]);
    }
    fprintf(table->stream, "%s\n", line.data);
    free(line.data);
}

/* A comma, and the number with up to six decimals; a small one keeps six digits. */
static void put_number(struct buffer *line, double number)
{
    buffer_append(line, ",", 1);
    double size = fabs(number);
    if (!isfinite(number))
        return;
    if (size >= 1e18 || (size > 0 && size < 0.001)) {
        buffer_format(line, size < 1 ? "%.6g" : "%.17g", number);
        return;
    }
    int decimals = size < 1e9 ? 6 : 0;
    uint64_t digits = (uint64_t)llround(decimals ? size * 1e6 : size);
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    buffer_put_decimal(line, number < 0, digits, decimals);
}

static void put_milliseconds(struct buffer *line, int64_t ms)
{
    buffer_append(line, ",", 1);
    buffer_put_decimal(line, ms < 0, (uint64_t)llabs(ms), 3);
}

/* The region that has most of the row's time, and how much of it. */
static void put_region(struct table_writer *writer, const struct table_row *row)
{
    int64_t end_ms = MAX_OF(row->end_ms, row->begin_ms + 1);
    struct main_region most = region_track_main(&writer->track, row->begin_ms, end_ms, writer->region_ms);
    buffer_put(&writer->line, ",");
    csv_field_text(&writer->line, regions_label(writer->regions, most.region));
    put_number(&writer->line, (double)most.ms / (double)(end_ms - row->begin_ms));
}

/* EAR's files have zeros for the devices that a node lacks, and for a lane that did not measure a level. */
static bool lane_lacks(const struct lane *lane, uint16_t slot)
{
    const struct metric *metric = catalogue_at(slot);
    if (slotset_has(&lane->loops.nonzero, slot) || slot >= SLOT_EXTRA)
        return false;
    if (metric->scope == SCOPE_GPU)
        return !(lane->gpus.seen >> (slot - metric->slot) & 1);
    return metric->scope == SCOPE_SOCKET || lane_is_whole_node(lane) || slot == SLOT_CPI ||
           strcmp(metric->unit, "W") == 0 || strcmp(metric->unit, "kHz") == 0;
}

static const char *name_record(const struct lane *lane, const struct table_row *row)
{
    if (lane_is_whole_node(lane) || row->energy.bases == BASIS_WHOLE_NODE)
        return "daemon";
    return row->values ? "loop" : "application";
}

static void put_row(struct table_writer *writer, const struct lane *lane, const struct table_row *row,
                    const bool *lacking)
{
    struct buffer *line = &writer->line;
    double energy_s = row->energy.times[SCOPE_OF_APPS].covered_s;
    struct energy_extent extent = {SCOPE_OF_APPS, energy_s, energy_s, energy_s, 1};
    line->size = 0;
    buffer_append(line, writer->lane_start.data, writer->lane_start.size);
    put_milliseconds(line, row->begin_ms);
    put_milliseconds(line, row->end_ms);
    put_milliseconds(line, energy_s > 0 ? llround(energy_s * 1000) : row->covered_ms);
    put_number(line, energy_s > 0 ? row->energy.total_j : NAN);
    put_number(line, energy_s > 0 ? row->energy.total_j / energy_s : NAN);
    buffer_put(line, ",");
    buffer_put(line, energy_s > 0 ? energy_quality_name(energy_quality(&row->energy, &extent)) : "");
    buffer_put(line, ",");
    buffer_put(line, name_record(lane, row));
    if (writer->table->with_regions)
        put_region(writer, row);
    for (size_t i = 0; i < writer->table->slots.count; i++)
        put_number(line, row->values && !lacking[i] ? row->values[i] : NAN);
    buffer_put(line, "\n");
    fwrite(line->data, 1, line->size, writer->table->stream);
}

/* What is left of a lane's entries. The first may have lost its beginning to an earlier row. */
struct entries_left {
    const struct ledger_entry *next, *end;
    int64_t from_ms;
};

static void take_entries(struct entries_left *left, int64_t until_ms, struct table_row *row)
{
    while (left->next != left->end && left->from_ms < until_ms) {
        struct ledger_entry piece = *left->next;
        piece.begin_ms = left->from_ms;
        piece.end_ms = left->from_ms = MIN_OF(piece.end_ms, until_ms);
        energy_add(&row->energy, &piece);
        row->begin_ms = MIN_OF(row->begin_ms, piece.begin_ms);
        row->end_ms = MAX_OF(row->end_ms, piece.end_ms);
        if (piece.end_ms == left->next->end_ms)
            left->from_ms = ++left->next < left->end ? left->next->begin_ms : INT64_MAX;
    }
}

/* Where the next row ends at the latest. `sample` is the next, or NULL. */
static int64_t find_row_end(const struct lane_store *store, const struct stored_sample *sample,
                            const struct entries_left *left)
{
    int64_t sample_ms = sample ? sample->begin_ms : INT64_MAX;
    if (store->every_ms == 0)
        return sample && sample_ms <= left->from_ms
                   ? sample->end_ms
                   : MIN_OF(sample_ms, left->next ? left->next->end_ms : INT64_MAX);
    int64_t from_ms = MIN_OF(sample_ms, left->from_ms);
    /* The daemon's records may begin before the origin. */
    int64_t into_ms = ((from_ms - store->origin_ms) % store->every_ms + store->every_ms) % store->every_ms;
    return from_ms - into_ms + store->every_ms;
}

static void describe_lane(struct table_writer *writer, const struct lane *lane, bool *lacking)
{
    struct buffer *start = &writer->lane_start;
    start->size = 0;
    csv_field_natural(start, lane->key.job);
    buffer_format(start, ",%s,", step_name(lane->key.step).text);
    csv_field_natural(start, lane->key.app);
    buffer_put(start, ",");
    csv_field_text(start, lane->key.node);
    for (size_t i = 0; i < writer->table->slots.count; i++)
        lacking[i] = lane_lacks(lane, writer->table->slots.items[i]);
}

static void put_lane(struct table_writer *writer, const struct stored_lane *lane)
{
    bool lacking[SLOT_COUNT];
    describe_lane(writer, lane->lane, lacking);
    struct entries_left left = {.from_ms = INT64_MAX};
    if (lane->timed_entries > 0)
        left = (struct entries_left){lane->entries.items, lane->entries.items + lane->timed_entries,
                                     lane->entries.items->begin_ms};
    static const double no_values[1];
    for (size_t at = 0; at < lane->samples.count || left.next != left.end;) {
        const struct stored_sample *sample = at < lane->samples.count ? &lane->samples.items[at] : NULL;
        int64_t until_ms = find_row_end(&writer->store, sample, &left);
        struct table_row row = {.begin_ms = INT64_MAX, .end_ms = INT64_MIN};
        if (sample && sample->end_ms <= until_ms &&
            (sample->begin_ms < until_ms || sample->begin_ms <= left.from_ms)) {
            row = (struct table_row){
                .begin_ms = sample->begin_ms, .end_ms = sample->end_ms, .covered_ms = sample->covered_ms};
            row.values = lane->values.items ? lane->values.items + at * writer->store.slot_count : no_values;
            at++;
        }
        take_entries(&left, until_ms, &row);
        /* The daemon samples each step for all its time, also where another lane has the joules. */
        if (row.energy.last_ms != 0 || !lane_is_whole_node(lane->lane))
            put_row(writer, lane->lane, &row, lacking);
    }
}

static void put_node(void *context, void *part, size_t node, const struct stored_lane *lanes, size_t count)
{
    (void)part;
    struct table_writer *writer = context;
    region_track_move(&writer->track, writer->regions, node);
    for (size_t i = 0; i < count && !ferror(writer->table->stream); i++)
        put_lane(writer, &lanes[i]);
}

void table_write_job(const struct sample_table *table, const struct job *job, const struct regions *regions,
                     struct pass_settings settings)
{
    struct table_writer writer = {.table = table,
                                  .regions = regions,
                                  .region_ms = memory_zeroed(regions->labels.count + 1, sizeof(int64_t))};
    writer.store = (struct lane_store){.slots = table->slots.items,
                                       .slot_count = table->slots.count,
                                       .origin_ms = job->group.from_ms,
                                       .every_ms = table->every_ms,
                                       .context = &writer,
                                       .receive = put_node};
    /* One thread takes the nodes in their order, so no row has to wait in memory. */
    settings.threads = 1;
    struct pass pass = pass_of_job(job, settings);
    lane_store_add_to_pass(&writer.store, &pass);
    pass_run(&pass);
    region_track_destroy(&writer.track);
    free(writer.region_ms);
    free(writer.line.data);
    free(writer.lane_start.data);
}
