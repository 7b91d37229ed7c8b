#include "replay/source/database/ended_jobs.h"

#include "replay/source/database/database.h"
#include "replay/source/database/records.h"
#include "replay/source/device_limit.h"

#include <inttypes.h>

/* A batch may grow to so many times its size, to keep jobs that share nodes together. */
enum { DEFAULT_BATCH_LANES = 10000, MAX_BATCH_GROWTH = 8 };

enum { COLUMN_JOB, COLUMN_NODE, COLUMN_USER, COLUMN_NAME, COLUMN_START, COLUMN_END, COLUMN_LANES };

struct ended_job {
    uint64_t id;
    int64_t start_s;
    size_t lanes;
    bool chosen;
    struct ended_job *neighbour; /* leads to the one job that stands for all in its chain; NULL in that one */
};

struct ended_job_list {
    const struct ended_jobs_request *request;
    struct hash_table by_id;
    ARRAY(struct ended_job *) jobs;

    /* The node whose rows are arriving, and the job that holds it longest so far. */
    char *node;
    struct ended_job *holder;
    int64_t held_until_s;
};

static bool has_id(const void *job, const void *id)
{
    return ((const struct ended_job *)job)->id == *(const uint64_t *)id;
}

static struct ended_job *chain_of(struct ended_job *job)
{
    for (; job->neighbour; job = job->neighbour)
        if (job->neighbour->neighbour)
            job->neighbour = job->neighbour->neighbour;
    return job;
}

static void join_chains(struct ended_job *a, struct ended_job *b)
{
    a = chain_of(a);
    b = chain_of(b);
    if (a->id < b->id)
        b->neighbour = a;
    else if (a != b)
        a->neighbour = b;
}

/* A row is a job's time on a node. They come by node and then by start. */
static bool receive_job(void *context, const struct sql_cell *row, struct error *error)
{
    (void)error;
    struct ended_job_list *list = context;
    uint64_t id = (uint32_t)cell_integer(row[COLUMN_JOB]);
    int64_t start_s = cell_integer(row[COLUMN_START]);
    struct ended_job *job = hash_table_find(&list->by_id, hash_number(0, id), has_id, &id);
    if (!job) {
        job = *ARRAY_PUSH(&list->jobs) = memory_zeroed(1, sizeof *job);
        *job = (struct ended_job){.id = id, .start_s = start_s};
        hash_table_add(&list->by_id, hash_number(0, id), job);
    }
    job->start_s = MIN_OF(job->start_s, start_s);
    job->lanes += (size_t)cell_integer(row[COLUMN_LANES]);
    job->chosen |= texts_allow(list->request->users, cell_text(row[COLUMN_USER]), false) &&
                   texts_allow(list->request->name_patterns, cell_text(row[COLUMN_NAME]), true);
    if (!list->node || strcmp(list->node, cell_text(row[COLUMN_NODE])) != 0) {
        free(list->node);
        list->node = text_copy(cell_text(row[COLUMN_NODE]));
        list->held_until_s = 0;
    }
    if (start_s < list->held_until_s)
        join_chains(job, list->holder);
    if (cell_integer(row[COLUMN_END]) > list->held_until_s) {
        list->held_until_s = cell_integer(row[COLUMN_END]);
        list->holder = job;
    }
    return true;
}

static bool list_jobs(struct database *database, struct ended_job_list *list, struct error *error)
{
    const struct ended_jobs_request *request = list->request;
    struct sql_cell period_s[] = {{CELL_INTEGER, .integer = request->after_ms / 1000},
                                  {CELL_INTEGER, .integer = request->until_ms / 1000}};
    struct query query = {database, "listing jobs", .arguments = period_s};
    query_put(
        &query,
        "SELECT a.job_id, {a.node_id}, {j.user_id}, {j.app_id}, min(j.start_time), max(j.end_time), count(*)"
        " FROM (SELECT {j.job_id} AS id FROM {jobs} WHERE j.end_time > ?0");
    ARRAY(struct sql_cell) users = {0};
    for (size_t i = 0; request->users && i < request->users->count; i++)
        *ARRAY_PUSH(&users) = (struct sql_cell){CELL_TEXT, .text = request->users->items[i]};
    query_narrow(&query, "{j.user_id}", users.items, users.count);
    free(users.items);
    query_put(&query, "%s",
              request->also_later ? " AND j.start_time <= ?1 GROUP BY 1"
                                  : " GROUP BY 1 HAVING max(j.end_time) <= ?1");
    query_put(&query,
              ") ended JOIN {jobs} ON {j.job_id} = ended.id JOIN {applications} ON " SQL_JOBS_OF_APPLICATIONS
              " WHERE j.start_time > 0 AND a.job_id <> 0 GROUP BY 1, 2, 3, 4 ORDER BY 2, 5");
    return query_run(&query, receive_job, list, error);
}

static int compare_jobs(const void *a, const void *b)
{
    struct ended_job *x = *(struct ended_job *const *)a;
    struct ended_job *y = *(struct ended_job *const *)b;
    if (chain_of(x) != chain_of(y))
        return COMPARE(chain_of(x)->id, chain_of(y)->id);
    return x->start_s != y->start_s ? COMPARE(x->start_s, y->start_s) : COMPARE(x->id, y->id);
}

static bool read_batch(struct database *database, const struct source_request *sources,
                       const struct ended_jobs_request *request, const struct job_spec *specs, size_t count,
                       uint64_t *damaged, struct error *error)
{
    static const struct selection everything = {0};
    const struct selection *selection = request->selection ? request->selection : &everything;
    struct dataset *dataset = dataset_create(selection, sources->rule, sources->reporter);
    struct view view = {0};
    struct error nothing_selected;
    bool done = records_load_applications(database, dataset, specs, count, damaged, error);
    if (done && dataset->lanes.count > 0 && view_open(&view, dataset, selection, &nothing_selected))
        done = device_limit_check(&view, error) && request->receive(request->context, &view, error);
    view_close(&view);
    dataset_destroy(dataset);
    return done;
}

static bool read_batches(struct database *database, const struct source_request *sources,
                         struct ended_job_list *list, struct error *error)
{
    struct ended_job **jobs = list->jobs.items;
    size_t count = 0;
    for (size_t i = 0; i < list->jobs.count; i++)
        if (jobs[i]->chosen)
            jobs[count++] = jobs[i];
    memory_sort((void *)jobs, count, sizeof(struct ended_job *), compare_jobs);
    size_t size = list->request->batch_lanes ? list->request->batch_lanes : DEFAULT_BATCH_LANES;
    ARRAY(struct job_spec) batch = {0};
    size_t lanes = 0;
    uint64_t damaged = 0;
    bool done = true;
    /* One line of progress serves for all the queries. */
    database->reporter = NULL;
    for (size_t i = 0; i < count && done; i++) {
        *ARRAY_PUSH(&batch) = (struct job_spec){.job = jobs[i]->id};
        lanes += jobs[i]->lanes;
        if (i + 1 < count &&
            lanes < size * (chain_of(jobs[i]) == chain_of(jobs[i + 1]) ? MAX_BATCH_GROWTH : 1))
            continue;
        done = read_batch(database, sources, list->request, batch.items, batch.count, &damaged, error);
        batch.count = lanes = 0;
        reporter_progress(sources->reporter, "reading jobs", i + 1, count);
    }
    free(batch.items);
    if (done)
        reporter_say(sources->reporter, REPORT_NOTE, "%zu job%s from %s, %s", count, text_plural(count),
                     database_server(database), database->description);
    if (done && damaged > 0)
        reporter_say(sources->reporter, REPORT_DAMAGE,
                     "left out EARL's values in %" PRIu64
                     " application%s whose signature is not in the database",
                     damaged, text_plural(damaged));
    return done;
}

enum source_status ended_jobs_read(const struct source_request *sources,
                                   const struct ended_jobs_request *request, struct error *error)
{
    struct database *database;
    enum source_status status = database_open(sources, &database, error);
    if (status != SOURCE_READY)
        return status;
    struct ended_job_list list = {.request = request};
    bool done = list_jobs(database, &list, error) && read_batches(database, sources, &list, error);
    hash_table_destroy(&list.by_id, free);
    free((void *)list.jobs.items);
    free(list.node);
    database_close(database);
    return done ? SOURCE_READY : SOURCE_BROKE;
}
