#include "replay/source/database/gpu_lookup.h"

#include "replay/source/database/fields.h"

/* Reading a few rows that nobody wants is quicker than starting another range. A wider range is damaged. */
enum { MAX_WAITING = 1024, MAX_GAP_IDS = 8, MAX_RANGE_IDS = 1 << 16 };

/* PostgreSQL's time for a query grows faster than its number of ranges. */
enum { MAX_QUERY_RANGES = 64 };

struct waiting_record {
    int64_t first_id, last_id;
    unsigned gpus; /* found so far */
    struct lane *lane;
    enum record_kind kind;
    struct record *record;
};

struct gpu_lookup {
    struct database *database;
    struct dataset *dataset;
    struct fields fields;
    struct texts texts; /* of the waiting records */
    size_t count, complete;
    struct waiting_record waiting[MAX_WAITING];
    struct record records[MAX_WAITING];
};

struct gpu_lookup *gpu_lookup_create(struct database *database, struct dataset *dataset)
{
    struct gpu_lookup *lookup = memory_zeroed(1, sizeof *lookup);
    lookup->database = database;
    lookup->dataset = dataset;
    return lookup;
}

void gpu_lookup_destroy(struct gpu_lookup *lookup)
{
    texts_destroy(&lookup->texts);
    free(lookup);
}

struct record *gpu_lookup_new_record(struct gpu_lookup *lookup)
{
    record_clear(&lookup->records[lookup->count]);
    return &lookup->records[lookup->count];
}

bool gpu_lookup_add(struct gpu_lookup *lookup, struct lane *lane, enum record_kind kind,
                    const struct sql_cell ids[2], struct error *error)
{
    struct record *record = &lookup->records[lookup->count];
    int64_t first_id = cell_integer(ids[0]);
    int64_t last_id = cell_integer(ids[1]);
    if (ids[0].type == CELL_NULL || first_id < 0 || last_id < first_id) {
        dataset_add(lookup->dataset, lane, kind, record, 0);
        return true;
    }
    if (kind == RECORD_APPLICATION) {
        SLOTSET_EACH (slot, &record->present)
            if (catalogue_at(slot)->type == TYPE_TEXT)
                record->values[slot].text = *ARRAY_PUSH(&lookup->texts) =
                    text_copy(record->values[slot].text);
    }
    last_id = first_id + MIN_OF(last_id - first_id, (int64_t)MAX_RANGE_IDS);
    lookup->waiting[lookup->count++] = (struct waiting_record){first_id, last_id, 0, lane, kind, record};
    return lookup->count < MAX_WAITING || gpu_lookup_flush(lookup, error);
}

/* Ids may step by more than one, so a GPU's number is its rank in the range. */
static bool receive_gpu(void *context, const struct sql_cell *row, struct error *error)
{
    (void)error;
    struct gpu_lookup *lookup = context;
    int64_t id = cell_integer(row[0]);
    while (lookup->complete < lookup->count && lookup->waiting[lookup->complete].last_id < id)
        lookup->complete++;
    for (size_t i = lookup->complete; i < lookup->count && lookup->waiting[i].first_id <= id; i++) {
        struct waiting_record *waiting = &lookup->waiting[i];
        if (id > waiting->last_id)
            continue;
        if (waiting->gpus < WIDTH_GPU)
            fields_read(&lookup->fields, row + 1, waiting->gpus++, waiting->record);
        else /* One more is enough for device_limit.h to refuse the job. */
            record_set_number(waiting->record, SLOT_GPU_COUNT, WIDTH_GPU + 1);
    }
    return true;
}

static int compare_waiting(const void *a, const void *b)
{
    return COMPARE(((const struct waiting_record *)a)->first_id,
                   ((const struct waiting_record *)b)->first_id);
}

/* Reads the GPUs of some waiting records from *next on, and moves that past them. */
static bool read_ranges(struct gpu_lookup *lookup, size_t *next, struct error *error)
{
    const struct waiting_record *waiting = lookup->waiting;
    struct sql_cell range[2] = {{.type = CELL_INTEGER}, {.type = CELL_INTEGER}};
    struct query query = {lookup->database, "reading GPUs", .arguments = range};
    lookup->fields.count = 0;
    query_put(&query, "SELECT g.id");
    fields_select(&lookup->fields, &query, "gpu_signatures");
    query_put(&query, " FROM {gpu_signatures} WHERE");
    for (size_t ranges = 0; ranges < MAX_QUERY_RANGES && *next < lookup->count; ranges++) {
        range[0].integer = range[1].integer = waiting[*next].first_id;
        for (; *next < lookup->count && waiting[*next].first_id - range[1].integer <= MAX_GAP_IDS; ++*next)
            range[1].integer = MAX_OF(range[1].integer, waiting[*next].last_id);
        query_put(&query, "%s g.id BETWEEN ?0 AND ?1", ranges > 0 ? " OR" : "");
    }
    query_put(&query, " ORDER BY g.id");
    return query_run(&query, receive_gpu, lookup, error);
}

bool gpu_lookup_flush(struct gpu_lookup *lookup, struct error *error)
{
    struct waiting_record *waiting = lookup->waiting;
    memory_sort(waiting, lookup->count, sizeof *waiting, compare_waiting);
    lookup->complete = 0;
    bool done = true;
    for (size_t next = 0; next < lookup->count && done;)
        done = read_ranges(lookup, &next, error);
    for (size_t i = 0; i < lookup->count && done; i++)
        dataset_add(lookup->dataset, waiting[i].lane, waiting[i].kind, waiting[i].record, 0);
    lookup->count = 0;
    texts_destroy(&lookup->texts);
    return done;
}
