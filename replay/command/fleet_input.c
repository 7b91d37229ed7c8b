#include "replay/command/fleet_input.h"

#include "replay/base/os/file.h"
#include "replay/fleet/input/rows.h"
#include "replay/source/database/steps.h"
#include "replay/source/inputs.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static void receive_row(void *fleet_jobs, const struct facts *row)
{
    fleet_jobs_add(fleet_jobs, row);
}

/* Reads the summary rows at a path. The path joins `others` if it may hold anything else that counts. */
static bool read_rows_at(const char *path, struct inputs *inputs, struct rows_reader *reader,
                         struct texts *others, struct error *error)
{
    /* What cannot be listed matters for rows as for records, and the latter's reader says so. */
    if (!inputs_add_path(inputs, path, NULL, error))
        return false;
    size_t before = reader->files;
    bool has_records = inputs->timelines.count > 0;
    bool done = true;
    for (size_t i = 0; i < inputs->others.count && done; i++) {
        const char *file = inputs->others.items[i].path;
        enum rows_format format = rows_detect(file);
        if (format != ROWS_NONE)
            done = rows_read(reader, file, format, error);
        else
            has_records |= strcasestr(file_base_name(file), ".csv") != NULL;
    }
    if (has_records || (reader->files == before && (inputs->others.count > 0 || before == 0)))
        texts_add(others, path);
    inputs_clear(inputs);
    return done;
}

/* The user's paths, with a nameless copy in place of each pipe. */
struct settled_paths {
    struct texts paths;
    ARRAY(FILE *) copies;
};

static bool copy_stream(FILE *from, FILE *to)
{
    char block[BUFSIZ];
    size_t size = sizeof block;
    while (size == sizeof block) {
        size = fread(block, 1, sizeof block, from);
        if (ferror(from) || fwrite(block, 1, size, to) != size)
            return false;
    }
    return fflush(to) == 0;
}

/* Rows are told from records by their start, which a pipe would give only once. */
static bool settle_path(struct settled_paths *settled, const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISFIFO(status.st_mode)) {
        texts_add(&settled->paths, path);
        return true;
    }
    FILE *source = fopen(path, "re");
    FILE *copy = source ? tmpfile() : NULL;
    bool done = (copy && copy_stream(source, copy)) ||
                error_set(error, "cannot copy the pipe %s to a temporary file: %s", path, strerror(errno));
    if (source)
        fclose(source);
    if (copy) {
        *ARRAY_PUSH(&settled->copies) = copy;
        *ARRAY_PUSH(&settled->paths) = text_format("/dev/fd/%d", fileno(copy));
    }
    return done;
}

static void settled_paths_destroy(struct settled_paths *settled)
{
    for (size_t i = 0; i < settled->copies.count; i++)
        fclose(settled->copies.items[i]);
    free(settled->copies.items);
    texts_destroy(&settled->paths);
}

static bool read_rows(struct session *session, const struct texts *paths, struct fleet_jobs *fleet_jobs,
                      struct texts *others, struct error *error)
{
    struct rows_reader reader = {.receive = receive_row, .context = fleet_jobs};
    fleet_jobs_keys(fleet_jobs, &reader.keys);
    struct inputs inputs = {0};
    bool done = true;
    for (size_t i = 0; i < paths->count && done; i++)
        done = read_rows_at(paths->items[i], &inputs, &reader, others, error);
    done = done && rows_check_shards(&reader, error);
    if (done && reader.files > 0)
        reporter_say(session->reporter, REPORT_NOTE, "%zu summary row%s from %zu file%s", reader.rows,
                     text_plural(reader.rows), reader.files, text_plural(reader.files));
    inputs_destroy(&inputs);
    rows_reader_destroy(&reader);
    return done;
}

static void receive_summary(void *fleet_jobs, struct summary *summary)
{
    for (size_t step = 0; step < summary->job->step_count; step++)
        fleet_jobs_add(fleet_jobs, &summary->steps[step].facts);
}

static void summarise_view(const struct session *session, const struct view *view,
                           struct fleet_jobs *fleet_jobs)
{
    const struct job **jobs = memory_zeroed(view->job_count, sizeof(struct job *));
    for (size_t i = 0; i < view->job_count; i++)
        jobs[i] = &view->jobs[i];
    struct summary_settings settings = session_summary_settings(session);
    summary_each(jobs, view->job_count, &settings, receive_summary, fleet_jobs);
    free(jobs);
}

static bool summarise_records(struct session *session, const struct texts *paths,
                              struct fleet_jobs *fleet_jobs, struct error *error)
{
    /* -j and -s mark jobs and must not narrow the fleet. The dataset keeps pointing at its selection. */
    static const struct selection everything = {0};
    const struct options *given = session->options;
    struct options narrowed = *given;
    narrowed.paths = *paths;
    session->options = &narrowed;
    const struct view *view = session_load(session, &everything, error);
    session->options = given;
    if (view)
        summarise_view(session, view, fleet_jobs);
    return view != NULL;
}

static bool receive_step(void *fleet_jobs, struct facts *row, struct error *error __attribute__((unused)))
{
    fleet_jobs_add(fleet_jobs, row);
    return true;
}

static bool query_database(struct session *session, struct fleet_jobs *fleet_jobs, struct error *error)
{
    const struct options *options = session->options;
    struct database *database;
    enum database_status status = database_open(options->database, session->reporter, &database, error);
    if (status == DATABASE_NONE)
        error_append(error, "; to take the period from files, name them");
    if (status != DATABASE_OPEN)
        return false;
    size_t before = fleet_jobs->jobs.count;
    bool done = database_steps(database, options->start_time.ms, options->end_time.ms, receive_step,
                               fleet_jobs, error);
    if (done)
        reporter_say(session->reporter, REPORT_NOTE, "%zu step%s from PostgreSQL, %s",
                     fleet_jobs->jobs.count - before, text_plural(fleet_jobs->jobs.count - before),
                     database_describe(database));
    database_close(database);
    return done;
}

bool fleet_gather(struct session *session, struct fleet_jobs *fleet_jobs, struct error *error)
{
    const struct options *options = session->options;
    bool has_period = options->start_time.kind != MOMENT_UNSET;
    bool has_paths = options->paths.count > 0;
    if (options->database && !has_period && !has_paths)
        return error_usage(error, "a fleet from the database needs --start-time and --end-time");
    struct texts others = {0};
    struct settled_paths settled = {0};
    bool done = true;
    for (size_t i = 0; i < options->paths.count && done; i++)
        done = settle_path(&settled, options->paths.items[i], error);
    done = done && read_rows(session, &settled.paths, fleet_jobs, &others, error);
    if (done && (others.count > 0 || (!has_paths && !has_period)))
        done = summarise_records(session, &others, fleet_jobs, error);
    if (done && has_period && (!has_paths || options->database))
        done = query_database(session, fleet_jobs, error);
    texts_destroy(&others);
    settled_paths_destroy(&settled);
    return done;
}
