#include "replay/output/export/csv.h"

#include "replay/model/ear_columns.h"
#include "replay/output/export/csv_field.h"
#include "replay/output/export/lane_records.h"

#include <string.h>
#include <time.h>

struct csv_table {
    enum record_kind kind;
    struct ear_columns columns;
    size_t ear_count; /* these come first, and have 0 for an absent value, as in EAR's files */
    struct buffer line;
};

/* A context has no file of its own, so it stands in the rows of its lane's applications. */
static void add_context(struct record *application, const struct lane *lane)
{
    struct record context;
    if (!lane_context(lane, &context))
        return;
    SLOTSET_EACH (slot, &context.present)
        if (catalogue_at(slot)->records == IN_CONTEXT &&
            (catalogue_at(slot)->type != TYPE_TEXT || *context.values[slot].text))
            record_set(application, slot, context.values[slot]);
}

static struct slotset slots_held(const struct view *view, enum record_kind kind)
{
    struct slotset held = {{0}};
    struct record record;
    for (size_t i = 0; i < view->lane_count; i++) {
        if (kind == RECORD_LOOP)
            slotset_merge(&held, &view->lanes[i]->loops.present);
        for (size_t k = 0; kind == RECORD_APPLICATION && lane_application(view->lanes[i], k, &record); k++) {
            add_context(&record, view->lanes[i]);
            slotset_merge(&held, &record.present);
        }
    }
    return held;
}

static void choose_columns(struct csv_table *table, const struct view *view, const struct extras *extras)
{
    struct ear_columns *columns = &table->columns;
    struct slotset others = slots_held(view, table->kind);
    ear_columns_list(columns, table->kind, EAR_6, 0);
    table->ear_count = columns->count;
    for (size_t i = 0; i < columns->count; i++)
        if (columns->items[i] < SLOT_COUNT)
            slotset_remove(&others, columns->items[i]);
    SLOTSET_EACH (slot, &others) {
        /* Extras go by name, because their slots depend on the order in which files were read. */
        size_t at = columns->count++;
        for (;
             at > table->ear_count && columns->items[at - 1] >= SLOT_EXTRA &&
             strcmp(extras->names[columns->items[at - 1] - SLOT_EXTRA], extras->names[slot - SLOT_EXTRA]) > 0;
             at--)
            columns->items[at] = columns->items[at - 1];
        columns->items[at] = (uint16_t)slot;
    }
    if (table->kind != RECORD_APPLICATION)
        columns->items[columns->count++] = COLUMN_TIME_MS;
}

static void put_slot(struct buffer *line, const struct record *record, unsigned slot, bool zero_if_absent)
{
    bool present = record_has(record, slot);
    enum value_type type = catalogue_at(slot)->type;
    union value value = present ? record->values[slot] : (union value){.natural = 0};
    if (type == TYPE_TEXT)
        csv_field_text(line, record_text(record, slot));
    else if (!present && !zero_if_absent)
        return;
    else if (type == TYPE_REAL)
        csv_field_real(line, value.real);
    else if (type == TYPE_NATURAL)
        csv_field_natural(line, value.natural);
    else
        buffer_put_integer(line, value.integer);
}

/* Local time without a zone, as EAR writes it: the day comes first in loops and last in applications. */
static void put_date(struct buffer *line, time_t seconds, enum record_kind kind)
{
    struct tm fields;
    char text[48];
    if (localtime_r(&seconds, &fields))
        buffer_append(line, text,
                      strftime(text, sizeof text, kind == RECORD_LOOP ? "%d-%m-%Y %T" : "%F %T", &fields));
}

/* The step's time, else EARL's, which is all that releases before 5.2 give. */
static time_t application_time(const struct record *record, unsigned job_slot, unsigned earl_slot)
{
    unsigned slot = record_number(record, job_slot) > 0 ? job_slot : earl_slot;
    return record_has(record, slot) ? record->values[slot].integer : 0;
}

static void put_derived(struct buffer *line, const struct lane_records *records, unsigned column)
{
    const struct lane *lane = records->lane;
    const struct record *record = &records->record;
    const struct event_type *type;
    switch (column) {
    case COLUMN_JOB:
        csv_field_natural(line, lane->key.job);
        break;
    case COLUMN_STEP:
        csv_field_natural(line, lane->key.step);
        break;
    case COLUMN_APP:
        csv_field_natural(line, lane->key.app);
        break;
    case COLUMN_NODE:
        csv_field_text(line, lane->key.node);
        break;
    case COLUMN_TIME:
        buffer_put_integer(line, record->time_ms / 1000);
        break;
    case COLUMN_TIME_MS:
        buffer_put_integer(line, record->time_ms);
        break;
    case COLUMN_ELAPSED:
        buffer_put_integer(line, (record->time_ms - lane->start_ms) / 1000);
        break;
    case COLUMN_DATE:
        put_date(line, record->time_ms / 1000, records->kind);
        break;
    case COLUMN_START_DATE:
        put_date(line, application_time(record, SLOT_JOB_START, SLOT_EARL_START), records->kind);
        break;
    case COLUMN_END_DATE:
        put_date(line, application_time(record, SLOT_JOB_END, SLOT_EARL_END), records->kind);
        break;
    default:
        type = event_type_find(record->values[SLOT_EVENT_TYPE].natural);
        csv_field_text(line, type ? type->name : "");
    }
}

/* Ends a field, and writes the line if that was its last. */
static void end_field(struct csv_table *table, size_t index, FILE *file)
{
    bool last = index + 1 == table->columns.count;
    buffer_append(&table->line, last ? "\n" : ";", 1);
    if (last) {
        fwrite(table->line.data, 1, table->line.size, file);
        table->line.size = 0;
    }
}

/* Whole-node data mark time that was not reported with a sample that says only how long that was. */
static bool is_hole(const struct record *record)
{
    if (!record_has(record, SLOT_WHOLE_NODE))
        return false;
    SLOTSET_EACH (slot, &record->present)
        if (slot != SLOT_WHOLE_NODE && slot != SLOT_WINDOW)
            return false;
    return true;
}

static void write_lane(struct csv_table *table, const struct lane *lane, FILE *file)
{
    struct lane_records records;
    lane_records_open(&records, lane, table->kind);
    while (lane_records_next(&records)) {
        if (table->kind == RECORD_APPLICATION)
            add_context(&records.record, lane);
        size_t zeroed = is_hole(&records.record) ? 0 : table->ear_count;
        for (size_t i = 0; i < table->columns.count; i++) {
            unsigned column = table->columns.items[i];
            if (column < SLOT_COUNT)
                put_slot(&table->line, &records.record, column, i < zeroed);
            else
                put_derived(&table->line, &records, column);
            end_field(table, i, file);
        }
    }
    lane_records_close(&records);
}

static void write_table(const struct view *view, enum record_kind kind, FILE *file, struct reporter *reporter)
{
    const struct extras *extras = view->jobs->extras;
    struct csv_table table = {.kind = kind};
    choose_columns(&table, view, extras);
    for (size_t i = 0; i < table.columns.count; i++) {
        char name[COLUMN_NAME_BYTES];
        csv_field_text(&table.line, ear_column_name(table.columns.items[i], kind, extras, name));
        end_field(&table, i, file);
    }
    for (size_t i = 0; i < view->lane_count && !ferror(file); i++) {
        write_lane(&table, view->lanes[i], file);
        reporter_progress(reporter, "writing CSV", i + 1, view->lane_count);
    }
    free(table.line.data);
}

bool csv_export(const struct view *view, const char *base, struct staging *staging, struct reporter *reporter,
                struct error *error)
{
    static const char *const names[] = {
        [RECORD_LOOP] = "loops", [RECORD_APPLICATION] = "apps", [RECORD_EVENT] = "events"};
    for (enum record_kind kind = RECORD_LOOP; kind <= RECORD_EVENT; kind++) {
        char *path = text_format("%s_%s.csv", base, names[kind]);
        FILE *file = staging_open(staging, path, error);
        free(path);
        if (!file)
            return false;
        write_table(view, kind, file, reporter);
        if (!staging_close(staging, file, error))
            return false;
    }
    return true;
}
