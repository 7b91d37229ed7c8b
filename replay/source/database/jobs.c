#include "replay/source/database/jobs.h"

#include "replay/model/event_cursor.h"
#include "replay/source/database/periodic.h"
#include "replay/source/database/schema.h"

#include <inttypes.h>

/* Linux has no higher process id. An iteration count does not reach a time in 2001. */
enum { MAX_PROCESS_ID = 1 << 22, EARLIEST_TIME_S = 1000000000 };

/* Every query begins with these columns. */
enum { COLUMN_JOB, COLUMN_STEP, COLUMN_APP, COLUMN_NODE, COLUMN_OWN };
/* Those that join a signature go on with these. */
enum { COLUMN_SIGNATURE_ID = COLUMN_OWN, COLUMN_FOUND, COLUMN_TIME, COLUMN_GPUS, COLUMN_FIELDS };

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
    uint64_t loops; /* usable, and in a step that is wanted */
    uint64_t bad_loops[FLAW_COUNT], bad_applications[FLAW_COUNT];
    struct spans spans;
};

struct database_load {
    struct database *database;
    struct dataset *dataset;
    const struct job_spec *specs;
    size_t spec_count;
    ARRAY(struct job_load) jobs; /* by id */
    struct buffer job_ids, steps, hosts;
    struct fields fields, gpu_fields; /* of the running query */
    struct record record;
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
    for (size_t i = 0; i < load->spec_count; i++)
        if (load->specs[i].job == key->job && (!load->specs[i].has_step || load->specs[i].step == key->step))
            return !*key->node || selection_wants_node(load->dataset->selection, key->node);
    return false;
}

/* psql.so of EAR 4.3 to 6.3 stores a signature's id times 2^32, and in 6.3 not even the right one. */
static bool has_shifted_id(const PGresult *row)
{
    return !cell_is_null(row, COLUMN_SIGNATURE_ID) && (uint32_t)cell_integer(row, COLUMN_SIGNATURE_ID) == 0;
}

/* It also swaps the bytes of local_id, a process id. That loses nothing, so it is undone. */
static struct lane_key read_key(const PGresult *row, bool is_damaged)
{
    uint32_t app = (uint32_t)cell_integer(row, COLUMN_APP);
    if ((is_damaged || app > MAX_PROCESS_ID) && __builtin_bswap32(app) <= MAX_PROCESS_ID)
        app = __builtin_bswap32(app);
    return (struct lane_key){.job = (uint32_t)cell_integer(row, COLUMN_JOB),
                             .step = (uint32_t)cell_integer(row, COLUMN_STEP),
                             .app = app,
                             .node = cell_text(row, COLUMN_NODE)};
}

static bool store(struct database_load *load, const struct lane_key *key, enum record_kind kind,
                  struct error *error)
{
    struct lane *lane;
    if (!dataset_lane(load->dataset, key, ORIGIN_DATABASE, &lane, error))
        return false;
    if (lane)
        dataset_add(load->dataset, lane, kind, &load->record, 0);
    return true;
}

static void read_record(struct database_load *load, const PGresult *row)
{
    record_clear(&load->record);
    fields_read(&load->fields, row, COLUMN_FIELDS, &load->record);
    fields_read_gpus(&load->gpu_fields, row, COLUMN_GPUS, &load->record);
}

static enum flaw signature_flaw(const PGresult *row)
{
    return !cell_is_null(row, COLUMN_FOUND) ? FLAW_NONE
           : has_shifted_id(row)            ? FLAW_SHIFTED_ID
                                            : FLAW_NO_SIGNATURE;
}

static bool receive_loop(void *context, const PGresult *row, struct error *error)
{
    struct database_load *load = context;
    struct lane_key key = read_key(row, signature_flaw(row) == FLAW_SHIFTED_ID);
    struct job_load *job = find_job(load, key.job);
    int64_t time_s = cell_integer(row, COLUMN_TIME);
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
    read_record(load, row);
    load->record.time_ms = MIN_OF(time_s, TIME_MAX_MS / 1000) * 1000;
    return store(load, &key, RECORD_LOOP, error);
}

/* A step's row in `jobs` comes without a node if no node's application was stored. */
static bool receive_application(void *context, const PGresult *row, struct error *error)
{
    struct database_load *load = context;
    struct lane_key key = read_key(row, signature_flaw(row) == FLAW_SHIFTED_ID);
    struct job_load *job = find_job(load, key.job);
    read_record(load, row);
    bool with_earl = !cell_is_null(row, COLUMN_SIGNATURE_ID);
    if (*key.node)
        record_set_number(&load->record, SLOT_EARL_ENABLED, with_earl);
    if (is_wanted(load, &key)) {
        if (with_earl && signature_flaw(row) != FLAW_NONE)
            job->bad_applications[signature_flaw(row)]++;
        spans_add_application(&job->spans, &key, &load->record);
    }
    return !*key.node || store(load, &key, RECORD_APPLICATION, error);
}

static bool receive_event(void *context, const PGresult *row, struct error *error)
{
    struct database_load *load = context;
    struct lane_key key = read_key(row, false);
    struct event event = {.time_ms = (uint32_t)cell_integer(row, COLUMN_OWN) * INT64_C(1000),
                          .type = (uint32_t)cell_integer(row, COLUMN_OWN + 1),
                          .value = cell_integer(row, COLUMN_OWN + 2)};
    event_to_record(&event, &load->record);
    return store(load, &key, RECORD_EVENT, error);
}

/* Appends the columns from COLUMN_GPUS on, with the fields of `signatures s` and of the other tables. */
static void select_fields(struct database_load *load, const char *const *tables, size_t count,
                          struct buffer *sql)
{
    load->fields = load->gpu_fields = (struct fields){0};
    fields_add(&load->gpu_fields, load->database, "gpu_signatures");
    fields_add(&load->fields, load->database, "signatures");
    for (size_t i = 0; i < count; i++)
        fields_add(&load->fields, load->database, tables[i]);
    fields_select_gpus(&load->gpu_fields, sql);
    fields_select(&load->fields, sql);
}

static bool run(struct database_load *load, struct query query, struct buffer *sql, struct error *error)
{
    query.sql = sql->data;
    query.parameters[0] = parameter_array(&load->job_ids);
    query.context = load;
    bool done = query_run(load->database, &query, error);
    free(sql->data);
    dataset_flush(load->dataset);
    return done;
}

static bool read_applications(struct database_load *load, struct error *error)
{
    static const char *const tables[] = {"jobs", "power_signatures"};
    const char *job = schema_job_column(load->database);
    struct buffer sql = {0};
    buffer_format(&sql,
                  "SELECT coalesce(a.job_id, j.%s)::int8, coalesce(a.step_id, j.step_id)::int8, %s::int8,"
                  " a.node_id::text, a.signature_id::int8, s.id::int8, NULL::int8",
                  job,
                  schema_has(load->database, "jobs", "local_id") ? "coalesce(a.local_id, j.local_id)" : "0");
    select_fields(load, tables, COUNT_OF(tables), &sql);
    buffer_format(&sql,
                  " FROM (SELECT * FROM applications WHERE job_id = ANY($1::int4[])) a"
                  " FULL JOIN (SELECT * FROM jobs WHERE %s = ANY($1::int4[])) j ON %s"
                  " LEFT JOIN signatures s ON s.id = a.signature_id"
                  " LEFT JOIN power_signatures p ON p.id = a.power_signature_id ORDER BY 1, 2, 3, 4",
                  job, schema_job_join(load->database));
    return run(load, (struct query){.task = "reading applications", .receive = receive_application}, &sql,
               error);
}

/* `loops` has no index as EAR makes it, so one scan serves all jobs. The dataset sorts the rows. */
static bool read_loops(struct database_load *load, struct error *error)
{
    static const char *const tables[] = {"loops"};
    struct buffer sql = {0};
    buffer_format(&sql,
                  "SELECT l.job_id::int8, l.step_id::int8, %s::int8, l.node_id::text, l.signature_id::int8,"
                  " s.id::int8, l.total_iterations::int8",
                  schema_has(load->database, "loops", "local_id") ? "l.local_id" : "0");
    select_fields(load, tables, COUNT_OF(tables), &sql);
    /* OFFSET 0 rules out a hash join, which spills for a large job and then looks up GPUs in random order. */
    buffer_put(&sql,
               " FROM loops l"
               " LEFT JOIN LATERAL (SELECT * FROM signatures WHERE id = l.signature_id OFFSET 0) s ON true"
               " WHERE l.job_id = ANY($1::int4[]) AND ($2::int4[] = '{}' OR l.step_id = ANY($2::int4[]))"
               " AND ($3::text[] = '{}' OR " SQL_HOST("l.node_id") " = ANY($3::text[]))");
    struct query query = {.task = "reading loops",
                          .parameters = {NULL, parameter_array(&load->steps), parameter_array(&load->hosts)},
                          .receive = receive_loop};
    return run(load, query, &sql, error);
}

static bool read_events(struct database_load *load, struct error *error)
{
    if (!schema_has(load->database, "events", NULL))
        return true;
    struct buffer sql = {0};
    buffer_put(&sql, "SELECT job_id::int8, step_id::int8, 0::int8, node_id::text, timestamp::int8,"
                     " event_type::int8, value::int8 FROM events"
                     " WHERE job_id = ANY($1::int4[]) AND node_id <> '' ORDER BY id");
    return run(load, (struct query){.task = "reading events", .receive = receive_event}, &sql, error);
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
    return "it has no loops (it was short, or EARL or DBReportLoops was off)";
}

/* The server can leave out loops, unless times count from the job's start, which any loop may tell. */
static void narrow(struct database_load *load)
{
    const struct selection *selection = load->dataset->selection;
    if (selection->from.kind == MOMENT_RELATIVE || selection->to.kind == MOMENT_RELATIVE)
        return;
    for (size_t i = 0; i < selection->nodes.count; i++)
        parameter_add_host(&load->hosts, selection->nodes.items[i]);
    for (size_t i = 0; i < load->spec_count; i++)
        if (!load->specs[i].has_step)
            return;
    for (size_t i = 0; i < load->spec_count; i++)
        parameter_add_id(&load->steps, load->specs[i].step);
}

static void list_jobs(struct database_load *load)
{
    for (size_t i = 0; i < load->spec_count; i++)
        *ARRAY_PUSH(&load->jobs) = (struct job_load){.id = load->specs[i].job};
    memory_sort(load->jobs.items, load->jobs.count, sizeof(struct job_load), compare_jobs);
    load->jobs.count = 0;
    for (size_t i = 0; i < load->spec_count; i++) {
        if (i > 0 && load->jobs.items[i].id == load->jobs.items[i - 1].id)
            continue;
        load->jobs.items[load->jobs.count++] = load->jobs.items[i];
        parameter_add_id(&load->job_ids, (uint32_t)load->jobs.items[i].id);
    }
}

static enum source_status load_jobs(const struct missing_jobs *missing, struct error *error)
{
    struct dataset *dataset = missing->dataset;
    struct database *database;
    enum source_status status = database_open(missing->request, &database, error);
    if (status != SOURCE_READY)
        return status;
    reporter_say(dataset->reporter, REPORT_NOTE, "looking in PostgreSQL, %s", database->description);
    struct database_load load = {database, dataset, missing->specs.items, .spec_count = missing->specs.count};
    list_jobs(&load);
    narrow(&load);
    bool done = read_applications(&load, error) && read_loops(&load, error) && read_events(&load, error);
    for (size_t i = 0; i < load.jobs.count; i++) {
        struct job_load *job = &load.jobs.items[i];
        if (done)
            report_flaws(&load, job);
        struct periodic_request request = {
            .job = job->id, .reason = why_no_loops(job), .wants = is_wanted, .context = &load};
        done = done && (job->loops > 0 || periodic_load(database, dataset, &request, &job->spans, error));
        spans_destroy(&job->spans);
    }
    free(load.jobs.items);
    free(load.job_ids.data);
    free(load.steps.data);
    free(load.hosts.data);
    database_close(database);
    if (!done)
        dataset_drop(dataset, ORIGIN_DATABASE);
    while (load.spec_count > 0 && dataset_has(dataset, &load.specs[load.spec_count - 1]))
        load.spec_count--;
    if (done && load.spec_count > 0)
        buffer_put(missing->advice,
                   "\nPostgreSQL has nothing for this selection; a job that has just started "
                   "may not be there yet, and sites delete old ones");
    return done ? SOURCE_READY : SOURCE_BROKE;
}

static bool check_source(const struct source_request *request, struct buffer *text)
{
    struct database *database;
    struct error error;
    enum source_status status = database_open(request, &database, &error);
    if (status == SOURCE_READY)
        buffer_format(text, "%s\n%s", database->description, database->schema_description);
    else
        buffer_format(text, "%s\n%s", error.text,
                      status == SOURCE_ABSENT
                          ? "Only jobs without a timeline need it, and eacct serves those too."
                          : "Correct --db or EARVIZ_DB, or ask the site for a login that may read it.");
    database_close(database);
    return status == SOURCE_READY;
}

const struct source database_source = {"database", load_jobs, check_source};
