#include "replay/source/database/records.h"

#include "replay/model/event_cursor.h"
#include "replay/source/database/fields.h"
#include "replay/source/database/gpu_lookup.h"
#include "replay/source/database/periodic.h"

#include <inttypes.h>

/* Linux has no higher process id. An iteration count does not reach a time in 2001. */
enum { MAX_PROCESS_ID = 1 << 22, EARLIEST_TIME_S = 1000000000 };

/* Every query begins with these columns. */
enum { COLUMN_JOB, COLUMN_STEP, COLUMN_APP, COLUMN_NODE, COLUMN_OWN };
/* Those that join a signature go on with these. */
enum {
    COLUMN_SIGNATURE_ID = COLUMN_OWN,
    COLUMN_FOUND,
    COLUMN_TIME,
    COLUMN_GPU_IDS,
    COLUMN_FIELDS = COLUMN_GPU_IDS + 2
};

enum flaw { FLAW_SHIFTED_ID, FLAW_NO_SIGNATURE, FLAW_NO_TIME, FLAW_NO_NODE, FLAW_COUNT, FLAW_NONE };

static const char *const flaw_texts[FLAW_COUNT] = {
    [FLAW_SHIFTED_ID] = "EAR's psql.so stored a wrong signature id",
    [FLAW_NO_SIGNATURE] = "the signature is not in the database",
    [FLAW_NO_TIME] =
        "there is an iteration count in place of the time (EAR was built without REPORT_TIMESTAMP)",
    [FLAW_NO_NODE] = "no node is named",
};

struct job_load {
    uint64_t id;
    const struct job_spec *specs; /* those that name it */
    size_t spec_count;
    uint64_t loops; /* usable, and in a step that is wanted */
    uint64_t bad_loops[FLAW_COUNT], bad_applications[FLAW_COUNT];
    struct spans spans;
};

struct database_load {
    struct database *database;
    struct dataset *dataset;
    uint64_t *damaged;           /* set if only applications are read */
    ARRAY(struct job_load) jobs; /* by id */
    struct fields fields;        /* of the running query */
    struct gpu_lookup *gpus;
};

static int compare_jobs(const void *a, const void *b)
{
    return COMPARE(((const struct job_load *)a)->id, ((const struct job_load *)b)->id);
}

static struct job_load *find_job(const struct database_load *load, uint64_t id)
{
    return bsearch(&(struct job_load){.id = id}, load->jobs.items, load->jobs.count, sizeof(struct job_load),
                   compare_jobs);
}

static bool is_wanted(const void *context, const struct lane_key *key)
{
    const struct database_load *load = context;
    const struct job_load *job = find_job(load, key->job);
    for (size_t i = 0; i < job->spec_count; i++)
        if (!job->specs[i].has_step || job->specs[i].step == key->step)
            return !*key->node || selection_wants_node(load->dataset->selection, key->node);
    return false;
}

/* psql.so of EAR 4.3 to 6.3 stores a signature's id times 2^32, and in 6.3 not even the right one. */
static enum flaw signature_flaw(const struct sql_cell *row)
{
    if (row[COLUMN_FOUND].type != CELL_NULL)
        return FLAW_NONE;
    bool shifted =
        row[COLUMN_SIGNATURE_ID].type != CELL_NULL && (uint32_t)cell_integer(row[COLUMN_SIGNATURE_ID]) == 0;
    return shifted ? FLAW_SHIFTED_ID : FLAW_NO_SIGNATURE;
}

/* It also swaps the bytes of local_id, a process id. That loses nothing, so it is undone. */
static struct lane_key read_key(const struct database_load *load, const struct sql_cell *row, bool is_damaged)
{
    uint32_t app = (uint32_t)cell_integer(row[COLUMN_APP]);
    if (load->database->login->driver->origin == ORIGIN_POSTGRESQL && (is_damaged || app > MAX_PROCESS_ID) &&
        __builtin_bswap32(app) <= MAX_PROCESS_ID)
        app = __builtin_bswap32(app);
    return (struct lane_key){.job = (uint32_t)cell_integer(row[COLUMN_JOB]),
                             .step = (uint32_t)cell_integer(row[COLUMN_STEP]),
                             .app = app,
                             .node = cell_text(row[COLUMN_NODE])};
}

/* Stores the newest record of the lookup. */
static bool store(struct database_load *load, const struct lane_key *key, enum record_kind kind,
                  const struct sql_cell gpu_ids[2], struct error *error)
{
    struct lane *lane;
    return dataset_lane(load->dataset, key, load->database->login->driver->origin, &lane, error) &&
           (!lane || gpu_lookup_add(load->gpus, lane, kind, gpu_ids, error));
}

static struct record *read_record(struct database_load *load, const struct sql_cell *row)
{
    struct record *record = gpu_lookup_new_record(load->gpus);
    fields_read(&load->fields, row + COLUMN_FIELDS, 0, record);
    return record;
}

static bool receive_loop(void *context, const struct sql_cell *row, struct error *error)
{
    struct database_load *load = context;
    struct lane_key key = read_key(load, row, signature_flaw(row) == FLAW_SHIFTED_ID);
    struct job_load *job = find_job(load, key.job);
    int64_t time_s = cell_integer(row[COLUMN_TIME]);
    enum flaw flaw = !*key.node                 ? FLAW_NO_NODE
                     : time_s < EARLIEST_TIME_S ? FLAW_NO_TIME
                                                : signature_flaw(row);
    if (flaw != FLAW_NONE) {
        if (!is_wanted(load, &key))
            return true;
        job->bad_loops[flaw]++;
        spans_add_node(&job->spans, &key);
        return true;
    }
    job->loops += job->loops == 0 && is_wanted(load, &key);
    read_record(load, row)->time_ms = MIN_OF(time_s, TIME_MAX_MS / 1000) * 1000;
    return store(load, &key, RECORD_LOOP, row + COLUMN_GPU_IDS, error);
}

/* A step's row in `jobs` comes without a node if no node's application was stored. */
static bool receive_application(void *context, const struct sql_cell *row, struct error *error)
{
    struct database_load *load = context;
    struct lane_key key = read_key(load, row, signature_flaw(row) == FLAW_SHIFTED_ID);
    struct job_load *job = find_job(load, key.job);
    struct record *record = read_record(load, row);
    bool with_earl = row[COLUMN_SIGNATURE_ID].type != CELL_NULL;
    bool damaged = with_earl && signature_flaw(row) != FLAW_NONE;
    if (*key.node)
        record_set_number(record, SLOT_EARL_ENABLED, with_earl);
    if (load->damaged) {
        *load->damaged += damaged;
    } else if (is_wanted(load, &key)) {
        if (damaged)
            job->bad_applications[signature_flaw(row)]++;
        spans_add_application(&job->spans, &key, record);
    }
    return !*key.node || store(load, &key, RECORD_APPLICATION, row + COLUMN_GPU_IDS, error);
}

static bool receive_event(void *context, const struct sql_cell *row, struct error *error)
{
    static const struct sql_cell no_gpus[2];
    struct database_load *load = context;
    struct lane_key key = read_key(load, row, false);
    struct event event = {.time_ms = (uint32_t)cell_integer(row[COLUMN_OWN]) * INT64_C(1000),
                          .type = (uint32_t)cell_integer(row[COLUMN_OWN + 1]),
                          .value = cell_integer(row[COLUMN_OWN + 2])};
    event_to_record(&event, gpu_lookup_new_record(load->gpus));
    return store(load, &key, RECORD_EVENT, no_gpus, error);
}

/* Starts a query with its columns up to COLUMN_FIELDS. */
static struct query start_query(struct database_load *load, const char *task, const char *columns)
{
    struct query query = {load->database, .task = task};
    load->fields.count = 0;
    query_put(&query, "SELECT %s", columns);
    return query;
}

static void narrow_to_jobs(const struct database_load *load, struct query *query, const char *column)
{
    struct sql_cell *ids = memory_zeroed(load->jobs.count, sizeof *ids);
    for (size_t i = 0; i < load->jobs.count; i++)
        ids[i] = (struct sql_cell){CELL_ID, .integer = (int64_t)load->jobs.items[i].id};
    query_narrow(query, column, ids, load->jobs.count);
    free(ids);
}

static bool run(struct database_load *load, struct query *query, row_receiver *receive, struct error *error)
{
    bool done = query_run(query, receive, load, error) && gpu_lookup_flush(load->gpus, error);
    dataset_flush(load->dataset);
    return done;
}

static bool read_applications(struct database_load *load, struct error *error)
{
    struct query query =
        start_query(load, "reading applications",
                    "a.job_id, a.step_id, {a.local_id}, {a.node_id}, {a.signature_id}, s.id, NULL,"
                    " {s.min_gpu_sig_id}, {s.max_gpu_sig_id}");
    fields_select(&load->fields, &query, "signatures");
    fields_select(&load->fields, &query, "jobs");
    fields_select(&load->fields, &query, "power_signatures");
    query_put(&query, " FROM {applications} LEFT JOIN {jobs} ON " SQL_JOBS_OF_APPLICATIONS
                      " LEFT JOIN {signatures} ON s.id = {a.signature_id}"
                      " LEFT JOIN {power_signatures} ON p.id = {a.power_signature_id} WHERE TRUE");
    narrow_to_jobs(load, &query, "a.job_id");
    return run(load, &query, receive_application, error);
}

static bool read_steps_without_nodes(struct database_load *load, struct error *error)
{
    struct query query = start_query(
        load, "reading jobs", "{j.job_id}, j.step_id, {j.local_id}, NULL, NULL, NULL, NULL, NULL, NULL");
    fields_select(&load->fields, &query, "jobs");
    query_put(&query,
              " FROM {jobs} LEFT JOIN {applications} ON " SQL_JOBS_OF_APPLICATIONS " WHERE a.job_id IS NULL");
    narrow_to_jobs(load, &query, "{j.job_id}");
    return run(load, &query, receive_application, error);
}

/*
 * `loops` has no index as EAR makes it, so one scan serves all jobs. The dataset sorts the rows. All steps
 * are read, since a step's energy depends on the steps beside it.
 */
static bool read_loops(struct database_load *load, struct error *error)
{
    struct query query = start_query(
        load, "reading loops",
        "l.job_id, l.step_id, {l.local_id}, {l.node_id}, l.signature_id, s.id, {l.total_iterations},"
        " {s.min_gpu_sig_id}, {s.max_gpu_sig_id}");
    fields_select(&load->fields, &query, "signatures");
    fields_select(&load->fields, &query, "loops");
    /* A hash join spills for a large job, and its rows then ask for GPUs from all over their table. */
    query_put(&query, " FROM {loops} LEFT JOIN %s WHERE TRUE",
              load->database->login->driver->uses_hash_joins
                  ? "LATERAL (SELECT * FROM {signatures} WHERE s.id = l.signature_id OFFSET 0) s ON TRUE"
                  : "{signatures} ON s.id = l.signature_id");
    narrow_to_jobs(load, &query, "l.job_id");
    /* The server can leave out loops, unless times count from the job's start, which any loop may tell. */
    const struct selection *selection = load->dataset->selection;
    struct texts hosts = {0};
    struct sql_cell *cells = memory_zeroed(selection->nodes.count, sizeof *cells);
    for (size_t i = 0; i < selection->nodes.count; i++) {
        const char *node = selection->nodes.items[i];
        *ARRAY_PUSH(&hosts) = text_format("%.*s", (int)strcspn(node, "."), node);
        cells[i] = (struct sql_cell){CELL_TEXT, .text = hosts.items[i]};
    }
    if (selection->from.kind != MOMENT_RELATIVE && selection->to.kind != MOMENT_RELATIVE) {
        query_narrow(&query, "left({l.node_id}, position('.' IN concat({l.node_id}, '.')) - 1)", cells,
                     hosts.count);
    }
    bool done = run(load, &query, receive_loop, error);
    free(cells);
    texts_destroy(&hosts);
    return done;
}

static bool read_events(struct database_load *load, struct error *error)
{
    if (!database_column(load->database, "events", NULL))
        return true;
    struct query query =
        start_query(load, "reading events", "job_id, step_id, 0, node_id, e.timestamp, event_type, e.value");
    query_put(&query, " FROM {events} WHERE node_id <> ''");
    narrow_to_jobs(load, &query, "job_id");
    query_put(&query, " ORDER BY id");
    return run(load, &query, receive_event, error);
}

static void report_flaws(const struct database_load *load, const struct job_load *job)
{
    for (enum flaw flaw = 0; flaw < FLAW_COUNT; flaw++) {
        uint64_t loops = job->bad_loops[flaw];
        uint64_t applications = job->bad_applications[flaw];
        if (loops > 0)
            reporter_say(load->dataset->reporter, REPORT_DAMAGE,
                         "job %" PRIu64 ": left out %" PRIu64 " loop%s for which %s", job->id, loops,
                         text_plural(loops), flaw_texts[flaw]);
        if (applications > 0)
            reporter_say(load->dataset->reporter, REPORT_DAMAGE,
                         "job %" PRIu64 ": left out EARL's values in %" PRIu64 " application%s for which %s",
                         job->id, applications, text_plural(applications), flaw_texts[flaw]);
    }
}

static const char *why_no_loops(const struct job_load *job)
{
    for (enum flaw flaw = 0; flaw < FLAW_COUNT; flaw++)
        if (job->bad_loops[flaw] > 0)
            return "its loops cannot be used";
    if (job->bad_applications[FLAW_SHIFTED_ID] > 0)
        return "EAR's psql.so failed to store its loops";
    return "it has no loops (it was short, or EARL or its loop reports were off)";
}

static bool read_jobs(struct database_load *load, struct error *error)
{
    bool done = read_applications(load, error);
    if (load->damaged)
        return done;
    done =
        done && read_steps_without_nodes(load, error) && read_loops(load, error) && read_events(load, error);
    for (struct job_load *job = load->jobs.items; job < load->jobs.items + load->jobs.count; job++) {
        if (done)
            report_flaws(load, job);
        struct periodic_request request = {
            .job = job->id, .reason = why_no_loops(job), .wants = is_wanted, .context = load};
        done = done &&
               (job->loops > 0 || periodic_load(load->database, load->dataset, &request, &job->spans, error));
        spans_destroy(&job->spans);
    }
    return done;
}

static int compare_specs(const void *a, const void *b)
{
    return COMPARE(((const struct job_spec *)a)->job, ((const struct job_spec *)b)->job);
}

/* Reads as many jobs at a time as a query can name. */
static bool read_all(struct database_load *load, const struct job_spec *unsorted, size_t count,
                     struct error *error)
{
    struct job_spec *specs = memcpy(memory_zeroed(count, sizeof *specs), unsorted, count * sizeof *specs);
    memory_sort(specs, count, sizeof *specs, compare_specs);
    load->gpus = gpu_lookup_create(load->database, load->dataset);
    bool done = true;
    for (size_t first = 0, end; first < count && done; first = end) {
        for (end = first + 1; end < count && specs[end].job == specs[first].job;)
            end++;
        *ARRAY_PUSH(&load->jobs) =
            (struct job_load){specs[first].job, specs + first, .spec_count = end - first};
        if (end == count || load->jobs.count == QUERY_MAX_CHOICES) {
            done = read_jobs(load, error);
            load->jobs.count = 0;
        }
    }
    gpu_lookup_destroy(load->gpus);
    free(load->jobs.items);
    free(specs);
    return done;
}

bool records_load(struct database *database, struct dataset *dataset, const struct job_spec *specs,
                  size_t count, struct error *error)
{
    return read_all(&(struct database_load){database, .dataset = dataset}, specs, count, error);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the load counts in it */
bool records_load_applications(struct database *database, struct dataset *dataset,
                               const struct job_spec *specs, size_t count, uint64_t *damaged,
                               struct error *error)
{
    return read_all(&(struct database_load){database, dataset, .damaged = damaged}, specs, count, error);
}
