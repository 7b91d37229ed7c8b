#include "replay/source/sources.h"

#include "replay/base/os/process.h"
#include "replay/source/csv/csv.h"
#include "replay/source/database/jobs.h"
#include "replay/source/eacct/eacct.h"
#include "replay/source/timeline/timeline.h"

#include <unistd.h>

struct source_search {
    const struct source_request *request;
    struct dataset *dataset;
    struct buffer *advice;
    struct inputs inputs;
    struct timeline_source *timelines; /* one for all places, since it knows which records it has taken */
    ARRAY(struct job_spec) missing;    /* the jobs that EAR's database could have, and the dataset lacks */
    bool database_answered;
    char *database_failure;
    char *eacct; /* its path, if a job is missing and it is on PATH */
};

static bool may_be_in_database(const struct selection *selection, const struct job_spec *spec)
{
    /* Job 0 is how the daemons mark an idle node. */
    return !spec->has_task && spec->job > 0 && spec->job <= UINT32_MAX &&
           selection_may_want_job(selection, spec->job);
}

/* Lists what is missing. True if the dataset has every job that was asked for, or any job if none was. */
static bool is_served(struct source_search *search)
{
    const struct selection *selection = search->dataset->selection;
    bool served = search->dataset->lanes.count > 0;
    search->missing.count = 0;
    for (size_t i = 0; i < selection->jobs.count; i++) {
        struct job_spec spec = selection_job(selection, i);
        if (dataset_has(search->dataset, &spec))
            continue;
        served = false;
        if (may_be_in_database(selection, &spec))
            *ARRAY_PUSH(&search->missing) = spec;
    }
    return served;
}

static bool load_inputs(struct source_search *search, struct error *error)
{
    struct inputs *inputs = &search->inputs;
    bool done =
        inputs->timelines.count == 0 || timeline_source_read(search->timelines, &inputs->timelines, error);
    done = done && csv_load(search->dataset, inputs->others.items, inputs->others.count, ORIGIN_CSV, error);
    inputs_clear(inputs);
    return done;
}

/* The rest of a connection string that lacks its quotes, or its --db, arrives as a PATH. */
static bool check_no_login(const struct texts *paths, struct error *error)
{
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        if ((strcasestr(path, "password") || strstr(path, "://")) && strpbrk(path, "=@") &&
            access(path, F_OK) != 0)
            return error_usage(error,
                               "a PATH looks like a database login (it is not shown, for it may hold a "
                               "password); give that in quotes: --db 'host=HOST dbname=ear user=USER'");
    }
    return true;
}

static bool load_paths(struct source_search *search, struct error *error)
{
    const struct texts *paths = search->request->paths;
    if (!check_no_login(paths, error))
        return false;
    for (size_t i = 0; i < paths->count; i++)
        if (!inputs_add_path(&search->inputs, paths->items[i], search->dataset->reporter, error))
            return false;
    if (paths->count == 0)
        inputs_add_recorded(&search->inputs, search->dataset->reporter);
    return load_inputs(search, error);
}

static bool load_working_directory(struct source_search *search, struct error *error)
{
    if (search->request->paths->count > 0)
        return true;
    inputs_add_working_directory(&search->inputs, search->dataset->reporter);
    return load_inputs(search, error);
}

static void note_database_failure(struct source_search *search, const struct error *cause)
{
    buffer_format(search->advice, "\n%s", cause->text);
    search->database_failure = text_copy(cause->text);
}

/* A query that fails ends the run, unless eacct can start afresh. */
static bool query_database(struct source_search *search, struct database *database, struct error *error)
{
    reporter_say(search->dataset->reporter, REPORT_NOTE, "looking in PostgreSQL, %s",
                 database_describe(database));
    struct error cause = {0};
    search->database_answered =
        database_load_jobs(database, search->dataset, search->missing.items, search->missing.count, &cause);
    if (!search->database_answered) {
        dataset_drop(search->dataset, ORIGIN_DATABASE);
        note_database_failure(search, &cause);
        return search->eacct || error_set(error, "%s", cause.text);
    }
    if (!is_served(search) && search->missing.count > 0)
        buffer_put(
            search->advice,
            "\nPostgreSQL has nothing for this selection; a job that has just started may not be there "
            "yet, and sites delete old ones");
    return true;
}

static bool load_database(struct source_search *search, struct error *error)
{
    if (search->missing.count == 0)
        return true;
    search->eacct = process_find("eacct");
    struct database *database;
    struct error cause = {0};
    enum database_status status =
        database_open(search->request->database, search->dataset->reporter, &database, &cause);
    if (status == DATABASE_FAILED)
        note_database_failure(search, &cause);
    else if (status == DATABASE_NONE)
        buffer_format(search->advice, "\n%s", cause.text);
    bool done = status != DATABASE_OPEN || query_database(search, database, error);
    database_close(database);
    return done;
}

static void explain_eacct(const char *said, struct buffer *advice)
{
    buffer_format(advice, "\neacct found nothing%s%s%s. The usual causes:", said ? " (it said: " : "",
                  said ? said : "", said ? ")" : "");
    buffer_put(
        advice,
        "\n  - the job is still running: eacct shows a step once it has ended"
        "\n  - it is someone else's job: eacct shows users only their own"
        "\n  - EARL was off (srun --ear=on), which leaves no loops"
        "\n  - the site has loop reporting off (DBReportLoops=0): record with 'module load eas-tools'");
}

static bool load_eacct(struct source_search *search, struct error *error)
{
    if (search->missing.count == 0 || search->database_answered)
        return true;
    const char *program = search->eacct;
    if (!program) {
        buffer_put(search->advice, "\neacct is not on PATH; try 'module load ear'");
        return true;
    }
    if (search->database_failure) {
        reporter_say(search->dataset->reporter, REPORT_WARNING, "%s", search->database_failure);
        free(search->database_failure);
        search->database_failure = NULL;
    }
    reporter_say(search->dataset->reporter, REPORT_NOTE, "asking %s", program);
    bool done = true;
    bool explained = false;
    for (size_t i = 0; i < search->missing.count && done; i++) {
        const struct job_spec *spec = &search->missing.items[i];
        struct buffer said = {0};
        done = eacct_load(program, spec, search->request->keep_csv, search->dataset, &said, error);
        if (done && !explained && !dataset_has(search->dataset, spec)) {
            explain_eacct(said.data, search->advice);
            explained = true;
        }
        free(said.data);
    }
    return done;
}

/* In the order of enum origin. Each is tried while a job is missing. */
static bool (*const sources[])(struct source_search *search, struct error *error) = {
    load_paths, load_working_directory, load_database, load_eacct};

static void explain_unasked(const struct source_search *search)
{
    const struct selection *selection = search->dataset->selection;
    if (selection->jobs.count == 0 && search->request->database)
        buffer_put(search->advice, "\nthe database is searched only for jobs that -j names");
    for (size_t i = 0; i < selection->jobs.count; i++) {
        if (selection->jobs.items[i].has_task && !dataset_has(search->dataset, &selection->jobs.items[i])) {
            buffer_put(search->advice, "\nEAR's database knows an array task only by its own job id, which "
                                       "'sacct -j JOB_TASK -o JobIDRaw' shows");
            return;
        }
    }
}

bool sources_load(const struct source_request *request, struct dataset *dataset, struct buffer *advice,
                  struct error *error)
{
    struct source_search search = {.request = request,
                                   .dataset = dataset,
                                   .advice = advice,
                                   .timelines = timeline_source_create(dataset, false)};
    bool done = true;
    bool served = false;
    for (size_t i = 0; i < COUNT_OF(sources) && done && !served; i++) {
        done = sources[i](&search, error);
        served = is_served(&search);
    }
    if (done && !served)
        explain_unasked(&search);
    /* The advice is shown only if nothing at all was found. */
    if (done && search.database_failure && search.missing.count < dataset->selection->jobs.count)
        reporter_say(dataset->reporter, REPORT_WARNING, "%s", search.database_failure);
    timeline_source_destroy(search.timelines);
    inputs_destroy(&search.inputs);
    free(search.missing.items);
    free(search.database_failure);
    free(search.eacct);
    return done;
}
