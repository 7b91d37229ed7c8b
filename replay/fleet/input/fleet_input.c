#include "replay/fleet/input/fleet_input.h"

#include "replay/base/os/file.h"
#include "replay/source/database/ended_jobs.h"
#include "replay/source/inputs.h"
#include "replay/source/load.h"

#include <errno.h>
#include <math.h>
#include <sys/stat.h>

static void receive_row(void *fleet_jobs, const struct facts *row)
{
    fleet_jobs_add(fleet_jobs, row);
}

rows_format *fleet_rows_format(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    return rows_json_detect(path) ? rows_json_read : rows_csv_detect(path) ? rows_csv_read : NULL;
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
        rows_format *format = fleet_rows_format(file);
        if (format)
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
struct seekable_paths {
    struct texts paths;
    ARRAY(FILE *) copies;
};

/* Rows are told from records by their start, which a pipe would give only once. */
static bool add_seekable_path(struct seekable_paths *seekable, const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISFIFO(status.st_mode)) {
        texts_add(&seekable->paths, path);
        return true;
    }
    FILE *source = fopen(path, "re");
    FILE *copy = source ? tmpfile() : NULL;
    for (int byte; copy && (byte = getc_unlocked(source)) != EOF;)
        putc_unlocked(byte, copy);
    bool done = (copy && !ferror(source) && fflush(copy) == 0 && !ferror(copy)) ||
                error_set(error, "cannot copy the pipe %s to a temporary file: %s", path, strerror(errno));
    if (source)
        fclose(source);
    if (copy) {
        *ARRAY_PUSH(&seekable->copies) = copy;
        *ARRAY_PUSH(&seekable->paths) = text_format("/dev/fd/%d", fileno(copy));
    }
    return done;
}

static bool read_rows(struct reporter *reporter, const struct texts *paths, struct fleet_jobs *fleet_jobs,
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
        reporter_say(reporter, REPORT_NOTE, "%zu summary row%s from %zu file%s", reader.rows,
                     text_plural(reader.rows), reader.files, text_plural(reader.files));
    inputs_destroy(&inputs);
    rows_reader_destroy(&reader);
    return done;
}

struct fleet_summaries {
    struct fleet_jobs *fleet_jobs;
    const struct summary_settings *settings;
    bool only_period; /* steps that ended outside it are not even counted */
};

static void receive_summary(void *context, struct summary *summary)
{
    const struct fleet_summaries *summaries = context;
    const struct fleet_jobs_settings *bounds = &summaries->fleet_jobs->settings;
    for (size_t step = 0; step < summary->job->step_count; step++) {
        double end_s = facts_number(&summary->steps[step].facts, KEY_END_TIME);
        if (!summaries->only_period || (end_s > bounds->after_s && end_s <= bounds->until_s))
            fleet_jobs_add(summaries->fleet_jobs, &summary->steps[step].facts);
    }
}

static bool summarise_view(void *context, const struct view *view, struct error *error)
{
    (void)error;
    ARRAY(const struct job *) jobs = {0};
    for (size_t i = 0; i < view->job_count; i++)
        *ARRAY_PUSH(&jobs) = &view->jobs[i];
    summary_each(jobs.items, jobs.count, ((const struct fleet_summaries *)context)->settings, receive_summary,
                 context);
    free(jobs.items);
    return true;
}

/* With `may_be_empty`, finding no record is no error. */
static bool summarise_records(struct fleet_summaries *summaries, const struct source_request *request,
                              const struct selection *selection, bool may_be_empty, struct error *error)
{
    struct load load;
    bool done = load_open(&load, request, selection, error) ? summarise_view(summaries, &load.view, error)
                                                            : may_be_empty && load.is_empty;
    load_close(&load);
    return done;
}

/* A step counts in the period in which it ended, even if its job went on. */
static bool summarise_period(struct fleet_jobs *fleet_jobs, const struct source_request *request,
                             struct summary_settings settings, struct error *error)
{
    settings.reporter = NULL;
    struct ended_jobs_request period = {.after_ms = llround(fleet_jobs->settings.after_s * 1000),
                                        .until_ms = llround(fleet_jobs->settings.until_s * 1000),
                                        .also_later = true,
                                        .receive = summarise_view,
                                        .context = &(struct fleet_summaries){fleet_jobs, &settings, true}};
    enum source_status status = ended_jobs_read(request, &period, error);
    if (status == SOURCE_ABSENT)
        error_append(error, "; to take the period from files, name them");
    return status == SOURCE_READY;
}

static bool has_job(const struct fleet_jobs *fleet_jobs, const struct job_spec *spec)
{
    for (size_t i = 0; i < fleet_jobs->jobs.count; i++)
        if (fleet_job_matches(&fleet_jobs->jobs.items[i], spec))
            return true;
    return false;
}

static bool add_missing_jobs(struct fleet_summaries *summaries, struct source_request request,
                             const struct selection *marked, struct error *error)
{
    struct selection missing = {0};
    for (size_t i = 0; i < marked->jobs.count; i++) {
        struct job_spec spec = selection_job(marked, i);
        if (!has_job(summaries->fleet_jobs, &spec))
            *ARRAY_PUSH(&missing.jobs) = spec;
    }
    request.paths = NULL;
    bool done = missing.jobs.count == 0 || summarise_records(summaries, &request, &missing, false, error);
    if (!done && missing.jobs.count < marked->jobs.count) {
        reporter_say(request.reporter, REPORT_NOTE, "%s", error->text);
        done = true;
    } else if (!done) {
        error_format(error, "job %s is not in this fleet: %s", job_spec_name(missing.jobs.items).text,
                     error->text);
    }
    selection_destroy(&missing);
    return done;
}

bool fleet_gather(struct fleet_jobs *fleet_jobs, const struct source_request *request,
                  const struct selection *marked, const struct summary_settings *settings,
                  struct error *error)
{
    static const struct selection everything = {0};
    bool has_period = isfinite(fleet_jobs->settings.until_s);
    bool has_paths = request->paths->count > 0;
    if (request->database && !has_period && !has_paths && marked->jobs.count == 0)
        return error_usage(error, "a fleet from the database needs --start-time and --end-time, or -j");
    struct fleet_summaries summaries = {fleet_jobs, settings, false};
    struct texts others = {0};
    struct source_request records = *request;
    records.paths = &others;
    struct seekable_paths seekable = {0};
    bool done = true;
    for (size_t i = 0; i < request->paths->count && done; i++)
        done = add_seekable_path(&seekable, request->paths->items[i], error);
    done = done && read_rows(request->reporter, &seekable.paths, fleet_jobs, &others, error);
    if (done && (others.count > 0 || (!has_paths && !has_period)))
        done =
            summarise_records(&summaries, &records, &everything, !has_paths && marked->jobs.count > 0, error);
    if (done && has_period && (!has_paths || request->database))
        done = summarise_period(fleet_jobs, request, *settings, error);
    done = done && add_missing_jobs(&summaries, *request, marked, error);
    texts_destroy(&others);
    for (size_t i = 0; i < seekable.copies.count; i++)
        fclose(seekable.copies.items[i]);
    free(seekable.copies.items);
    texts_destroy(&seekable.paths);
    return done;
}
