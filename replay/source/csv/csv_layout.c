#include "replay/source/csv/csv_layout.h"

#include "replay/source/csv/csv_old.h"

#include <string.h>
#include <strings.h>

/* DCGMI_EVENTS_COUNT and the values after it. */
enum { DCGM_COLUMNS = 1 + SLOT_DCGM_PCIE_RX_BYTES_LAST + 1 - SLOT_DCGM_GR_ENGINE_ACTIVE };

/* EAR 5.2.0 forgot a separator. */
#define FUSED_NAME "JOB_DEF_FREQEARL_ENABLED"

/* EAR's other tables, by a column that only they have. */
static const struct {
    const char *column, *what;
} other_tables[] = {
    {"START_MPI_TIME", "table of jobs"},
    {"JOB-STEP", "summary of steps, as printed or without some of its columns"},
    {"JOB-STEP-AID", "summary of steps, as printed or without some of its columns"},
    {"Event_ID", "list of events"},
};

static struct csv_layout *layout_create(size_t capacity)
{
    return memory_zeroed(1, sizeof(struct csv_layout) + capacity * sizeof(struct csv_column));
}

/* Returns the position of a column that stands there twice, or -1. */
static int locate_columns(struct csv_layout *layout)
{
    int repeated = -1;
    memset(layout->at, -1, sizeof layout->at);
    for (size_t i = 0; i < layout->count; i++) {
        unsigned id = layout->columns[i].id;
        if (id < COLUMN_SURPLUS_GPU && csv_layout_has(layout, id))
            repeated = (int)i;
        layout->at[id] = (int16_t)i;
    }
    return repeated;
}

static void choose_readings(struct csv_layout *layout)
{
    static const uint8_t by_type[] = {[TYPE_REAL] = READ_REAL,
                                      [TYPE_NATURAL] = READ_WHOLE,
                                      [TYPE_INTEGER] = READ_WHOLE,
                                      [TYPE_TEXT] = READ_TEXT};
    /* An export keeps a lane's context in its application rows. */
    unsigned kinds = 1U << layout->kind | (layout->kind == RECORD_APPLICATION ? IN_CONTEXT : 0);
    for (struct csv_column *column = layout->columns; column < layout->columns + layout->count; column++) {
        if (column->id < SLOT_COUNT && (catalogue_at(column->id)->records & kinds))
            column->reading = by_type[catalogue_at(column->id)->type];
        else if (column->id == COLUMN_SURPLUS_GPU || column->id == COLUMN_SURPLUS_SOCKET)
            column->reading = READ_SURPLUS;
        else if (column->id == COLUMN_UNUSED && column->name && *column->name && layout->kind != RECORD_EVENT)
            column->reading = READ_UNKNOWN;
        if (column->reading == READ_REAL || column->reading == READ_WHOLE)
            slotset_add(&layout->numbers, column->id);
    }
}

/* Adds a copy of a layout that lacks `count` columns from `first` on. */
static struct csv_layout *add_without(struct csv_layouts *layouts, const struct csv_layout *from,
                                      size_t first, size_t count)
{
    struct csv_layout *layout = layout_create(from->count);
    *layout = *from;
    layout->count = 0;
    for (size_t i = 0; i < from->count; i++)
        if (i < first || i >= first + count)
            layout->columns[layout->count++] = from->columns[i];
    layout->guessed = true;
    layout->numbers = (struct slotset){{0}};
    locate_columns(layout);
    choose_readings(layout);
    return *ARRAY_PUSH(&layouts->list) = layout;
}

/* Up to 4.1, an application's row ends with the GPUs that its node has, and its header with all that EAR
 * allows. */
static void add_forms_with_fewer_gpus(struct csv_layouts *layouts, const struct csv_layout *full)
{
    enum { COLUMNS_PER_GPU = 5, MOST_GPUS = 64 };
    for (size_t cut = 1; cut < full->count && cut <= (size_t)COLUMNS_PER_GPU * MOST_GPUS; cut++) {
        unsigned id = full->columns[full->count - cut].id;
        if (id != COLUMN_SURPLUS_GPU && (id >= SLOT_COUNT || catalogue_at(id)->scope != SCOPE_GPU))
            return;
        if (cut % COLUMNS_PER_GPU == 0)
            add_without(layouts, full, full->count - cut, cut);
    }
}

static void add_short_forms(struct csv_layouts *layouts, const struct csv_layout *full)
{
    size_t first = layouts->list.count - 1;
    if (full->old && full->kind == RECORD_APPLICATION)
        add_forms_with_fewer_gpus(layouts, full);
    /* dcgmi.so leaves its own columns out when it has no values. */
    if (full->at[COLUMN_DCGM_COUNT] == 0 && full->at[COLUMN_JOB] >= DCGM_COLUMNS &&
        full->at[COLUMN_STEP] >= DCGM_COLUMNS && full->at[COLUMN_NODE] >= DCGM_COLUMNS &&
        (full->kind == RECORD_APPLICATION || full->at[COLUMN_TIME] >= DCGM_COLUMNS))
        add_without(layouts, full, 0, DCGM_COLUMNS);
    /* On standard output, eacct of EAR 7.4 names ELAPSED and DATE last in its header, but prints neither. */
    if (full->kind == RECORD_LOOP && csv_layout_has(full, COLUMN_TIME) && full->count > 2 &&
        full->columns[full->count - 2].id == COLUMN_ELAPSED &&
        full->columns[full->count - 1].id == COLUMN_DATE)
        add_without(layouts, full, full->count - 2, 2);
    /* EAR 5.2.0 to 5.2.2 print the job type as a character, so a 0 swallows the frequency after it. */
    for (size_t i = first, end = layouts->list.count; i < end; i++) {
        const struct csv_layout *layout = layouts->list.items[i];
        if (csv_layout_has(layout, SLOT_JOB_DEF_FREQ) && csv_layout_has(layout, SLOT_JOB_TYPE))
            add_without(layouts, layout, (size_t)layout->at[SLOT_JOB_DEF_FREQ], 1)->blank_job_type = true;
    }
}

static void add_column(struct csv_layout *layout, struct texts *names, const char *name)
{
    char plain[COLUMN_NAME_BYTES];
    int id = ear_column_find(csv_plain_name(name, plain));
    texts_add(names, name);
    layout->columns[layout->count++] = (struct csv_column){.id = (uint16_t)(id < 0 ? COLUMN_UNUSED : id),
                                                           .name = names->items[names->count - 1]};
}

static struct csv_layout *read_names(const struct csv_fields *fields, struct texts *names)
{
    size_t count = csv_fields_used(fields);
    struct csv_layout *layout = layout_create(2 * count);
    for (size_t i = 0; i < count; i++) {
        char name[2 * COLUMN_NAME_BYTES];
        csv_field_copy(fields->items[i], name, sizeof name);
        bool fused = strcasecmp(name, FUSED_NAME) == 0;
        if (fused)
            add_column(layout, names, "JOB_DEF_FREQ");
        add_column(layout, names, fused ? "EARL_ENABLED" : name);
    }
    csv_old_identify(layout);
    return layout;
}

/* Whether a name is `word`, or starts with it and a space, as the line of eacct's blank-padded events does.
 */
static bool starts_with_word(const char *name, const char *word)
{
    size_t length = strlen(word);
    return strncasecmp(name, word, length) == 0 && (name[length] == '\0' || name[length] == ' ');
}

static const char *find_other_table(const struct csv_layout *layout)
{
    bool keyed = csv_layout_has(layout, COLUMN_JOB) && csv_layout_has(layout, COLUMN_NODE);
    for (size_t i = 0; i < layout->count && !keyed; i++)
        for (size_t table = 0; table < COUNT_OF(other_tables); table++)
            if (starts_with_word(layout->columns[i].name, other_tables[table].column))
                return other_tables[table].what;
    return NULL;
}

static enum record_kind find_kind(const struct csv_layout *layout)
{
    if (csv_layout_has(layout, SLOT_EVENT_TYPE))
        return RECORD_EVENT;
    for (unsigned column = COLUMN_TIME; column <= COLUMN_ITERATIONS; column++)
        if (csv_layout_has(layout, column))
            return RECORD_LOOP;
    for (const struct csv_column *column = layout->columns; column < layout->columns + layout->count;
         column++)
        if (strcasecmp(column->name, "TIME_SEC") == 0 ||
            (column->id < SLOT_COUNT && !(catalogue_at(column->id)->records & IN_LOOP)))
            return RECORD_APPLICATION;
    return RECORD_LOOP;
}

/* The name of a column that the layout cannot do without, or NULL. */
static const char *find_missing(const struct csv_layout *layout, char name[COLUMN_NAME_BYTES])
{
    bool has_time = layout->kind == RECORD_APPLICATION || csv_layout_has(layout, COLUMN_TIME_MS) ||
                    (csv_layout_has(layout, COLUMN_ITERATIONS) && csv_layout_has(layout, COLUMN_ELAPSED));
    const unsigned needed[] = {COLUMN_JOB, COLUMN_STEP, COLUMN_NODE, has_time ? COLUMN_JOB : COLUMN_TIME,
                               layout->kind == RECORD_EVENT ? SLOT_EVENT_VALUE : COLUMN_JOB};
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (!csv_layout_has(layout, needed[i]))
            return ear_column_name(needed[i], layout->kind, NULL, name);
    return NULL;
}

/* Other programs' tables have a JobID or a CPI too, but hardly several of EAR's names and a measurement. */
static bool resembles_ear(const struct csv_layout *layout)
{
    size_t keys = 0;
    size_t measurements = 0;
    for (unsigned column = COLUMN_JOB; column <= COLUMN_TIME; column++)
        keys += csv_layout_has(layout, column);
    for (unsigned slot = 0; slot < SLOT_EXTRA; slot++)
        measurements += csv_layout_has(layout, slot) && catalogue_at(slot)->nature != NATURE_LABEL;
    return keys >= 3 || (keys > 0 && measurements >= 3);
}

static enum csv_header_status judge_header(struct csv_layout *layout, struct error *why)
{
    char name[COLUMN_NAME_BYTES];
    int repeated = locate_columns(layout);
    const char *other = find_other_table(layout);
    if (other) {
        error_format(why, "it is eacct's %s, not loops (eacct -r -c FILE) or applications (eacct -l -c FILE)",
                     other);
        return HEADER_OTHER;
    }
    if (!resembles_ear(layout))
        return HEADER_NONE;
    layout->kind = find_kind(layout);
    const char *missing = find_missing(layout, name);
    if (missing)
        error_format(why, "the header has no column %s", missing);
    else if (repeated >= 0)
        error_format(why, "the header has %s a second time in column %d", layout->columns[repeated].name,
                     repeated + 1);
    return missing || repeated >= 0 ? HEADER_BROKEN : HEADER_READ;
}

enum csv_header_status csv_layouts_from_header(struct csv_layouts *layouts, const struct csv_fields *fields,
                                               struct error *why)
{
    struct csv_layout *layout = read_names(fields, &layouts->names);
    *ARRAY_PUSH(&layouts->list) = layout;
    enum csv_header_status status = judge_header(layout, why);
    if (status == HEADER_READ) {
        choose_readings(layout);
        add_short_forms(layouts, layout);
    }
    return status;
}

static void add_release(struct csv_layouts *layouts, enum record_kind kind, enum ear_release release,
                        unsigned variant)
{
    struct ear_columns columns;
    ear_columns_list(&columns, kind, release, variant);
    struct csv_layout *layout = *ARRAY_PUSH(&layouts->list) = layout_create(columns.count);
    layout->kind = kind;
    layout->guessed = true;
    for (; layout->count < columns.count; layout->count++)
        layout->columns[layout->count].id = columns.items[layout->count];
    locate_columns(layout);
    choose_readings(layout);
}

void csv_layouts_of_releases(struct csv_layouts *layouts)
{
    static const struct {
        enum record_kind kind;
        unsigned variant;
        enum ear_release since, until;
    } forms[] = {
        {RECORD_LOOP, 0, EAR_4_3, EAR_6},
        {RECORD_LOOP, VARIANT_PRINTED, EAR_4_3, EAR_6},
        {RECORD_LOOP, VARIANT_DCGMI, EAR_5_0, EAR_6},
        {RECORD_LOOP, VARIANT_NO_GPUS, EAR_4_3, EAR_6},
        {RECORD_LOOP, VARIANT_NO_GPUS | VARIANT_PRINTED, EAR_5_0, EAR_6},
        {RECORD_LOOP, VARIANT_NO_WORKFLOWS, EAR_5_2, EAR_5_2},
        {RECORD_LOOP, VARIANT_NO_WORKFLOWS | VARIANT_NO_GPUS, EAR_5_2, EAR_5_2},
        {RECORD_APPLICATION, 0, EAR_4_3, EAR_6},
        {RECORD_APPLICATION, VARIANT_REDUCED, EAR_4_3, EAR_5_1},
        {RECORD_APPLICATION, VARIANT_NO_GPUS, EAR_4_3, EAR_5_1},
        {RECORD_APPLICATION, VARIANT_NO_GPUS | VARIANT_REDUCED, EAR_4_3, EAR_5_1},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        for (enum ear_release release = forms[i].since; release <= forms[i].until; release++)
            add_release(layouts, forms[i].kind, release, forms[i].variant);
}

void csv_layouts_destroy(struct csv_layouts *layouts)
{
    for (size_t i = 0; i < layouts->list.count; i++)
        free(layouts->list.items[i]);
    free(layouts->list.items);
    texts_destroy(&layouts->names);
    *layouts = (struct csv_layouts){0};
}

bool csv_layout_is_known_mismatch(const struct csv_layout *header, const struct csv_layout *rows)
{
    /* dcgmi.so of 5.2.4 to 5.2.6 writes EAR 6's header, the first to have stalls. */
    return csv_layout_has(header, COLUMN_DCGM_COUNT) && csv_layout_has(header, SLOT_STALLS_MEMORY) &&
           csv_layout_has(rows, COLUMN_DCGM_COUNT) && csv_layout_has(rows, SLOT_CPU_UTIL);
}
