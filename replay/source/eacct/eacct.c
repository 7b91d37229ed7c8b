#include "replay/source/eacct/eacct.h"

#include "replay/base/os/cleanup.h"
#include "replay/base/os/file.h"
#include "replay/base/os/process.h"
#include "replay/base/os/staging.h"
#include "replay/model/missing_loops.h"
#include "replay/source/csv/csv.h"
#include "replay/source/eacct/eacct_events.h"

#include <errno.h>
#include <inttypes.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* eacct copies its output's path into 256 bytes without a check. */
enum { MAX_TMPDIR_BYTES = 160, MAX_PRINTED_BYTES = 16 << 20, QUOTED_BYTES = 300 };
enum { PART_LOOPS, PART_APPLICATIONS, PART_EVENTS, PART_COUNT };

static const struct {
    const char *option, *suffix;
} parts[PART_COUNT] = {{"-r", "loops.csv"}, {"-l", "apps.csv"}, {"-x", "events.txt"}};

/* eacct appends to its files, so each job gets a new directory. */
struct eacct_files {
    char *directory;
    char *paths[PART_COUNT];
    bool written[PART_COUNT];
    struct cleanup cleanup;
};

static void remove_files(void *context)
{
    const struct eacct_files *place = context;
    for (size_t i = 0; i < PART_COUNT; i++)
        unlink(place->paths[i]);
    rmdir(place->directory);
}

static bool eacct_files_open(struct eacct_files *place, const struct job_spec *spec, struct error *error)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || !file_is_directory(parent) || strlen(parent) > MAX_TMPDIR_BYTES)
        parent = "/tmp";
    *place = (struct eacct_files){.directory = file_join(parent, "earviz-XXXXXX"),
                                  .cleanup = {.undo = remove_files, .context = place}};
    cleanup_hold();
    bool made = mkdtemp(place->directory) ||
                error_set(error, "cannot make a directory for eacct's files in %s: %s; set TMPDIR", parent,
                          strerror(errno));
    /* The names are ear-job-visualizer's. */
    for (size_t i = 0; i < PART_COUNT && made; i++)
        place->paths[i] =
            text_format("%s/tmp_%" PRIu64 "%s%s_%s", place->directory, spec->job, spec->has_step ? "_" : "",
                        spec->has_step ? step_name(spec->step).text : "", parts[i].suffix);
    if (made)
        cleanup_add(&place->cleanup);
    else
        free(place->directory);
    cleanup_release();
    return made;
}

static void eacct_files_close(struct eacct_files *place)
{
    remove_files(place);
    cleanup_remove(&place->cleanup);
    for (size_t i = 0; i < PART_COUNT; i++)
        free(place->paths[i]);
    free(place->directory);
}

/* The first line with words in it, past any colour codes; eacct prints its complaints on either stream. */
static char *first_words(const struct process_result *result)
{
    const char *streams[] = {result->err.data, result->out.data};
    struct buffer line = {0};
    for (size_t i = 0; i < COUNT_OF(streams) && line.size == 0; i++) {
        for (const char *at = streams[i]; *at && line.size < QUOTED_BYTES && (*at != '\n' || line.size == 0);
             at++) {
            if (*at == '\033' && at[1] == '[')
                at += 1 + strspn(at + 2, "0123456789;") + (at[2 + strspn(at + 2, "0123456789;")] != '\0');
            else if (line.size > 0 || !strchr(" \t\r\n", *at))
                buffer_append(&line, at, 1);
        }
    }
    return buffer_take(&line);
}

static bool is_complaint(const char *words)
{
    static const char *const starts[] = {"Error", "Impossible to read", "Database error"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncasecmp(words, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

/*
 * From 5.1, eacct exits with 1 when it finds nothing, and also when it cannot reach its database, which only
 * its words tell apart. Any other failure may have cut its file short.
 */
static bool run_part(const char *program, const struct job_spec *spec, struct eacct_files *place, size_t part,
                     struct buffer *said, struct error *error)
{
    /* A step's energy depends on the steps beside it, so the whole job is asked for. */
    char *job = text_format("%" PRIu64, spec->job);
    const char *arguments[] = {program, "-j", job, parts[part].option, "-c", place->paths[part], NULL};
    struct process_result result;
    bool done = process_run(arguments, MAX_PRINTED_BYTES, &result, error);
    struct stat file;
    bool written = stat(place->paths[part], &file) == 0 && file.st_size > 0;
    char *words = first_words(&result);
    bool complained = !written && is_complaint(words);
    if (done && (complained || result.status > (written ? 0 : 1)))
        done = error_set(error, "%s -j %s %s failed with status %d%s%s", program, job, parts[part].option,
                         result.status, *words ? ": " : "", words);
    if (done && !written && said && *words && !(said->data && strstr(said->data, words)))
        buffer_format(said, "%s%s", said->size > 0 ? " / " : "", words);
    place->written[part] = done && written;
    free(words);
    free(job);
    process_result_destroy(&result);
    return done;
}

static bool copy_file(struct staging *staging, const char *path, struct error *error)
{
    FILE *from = fopen(path, "re");
    if (!from)
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    FILE *to = staging_open(staging, file_base_name(path), error);
    char piece[65536];
    for (size_t size = sizeof piece; to && size == sizeof piece;) {
        size = fread(piece, 1, sizeof piece, from);
        fwrite(piece, 1, size, to);
    }
    bool read_whole = !ferror(from) || error_set(error, "cannot read %s: %s", path, strerror(errno));
    fclose(from);
    return to && staging_close(staging, to, error) && read_whole;
}

/* They are kept before they are read, for they matter most when that fails. */
static bool keep_files(const struct eacct_files *place, struct reporter *reporter, struct error *error)
{
    struct staging *staging = staging_create();
    bool done = true;
    for (size_t i = 0; i < PART_COUNT && done; i++)
        done = !place->written[i] || copy_file(staging, place->paths[i], error);
    done = done && staging_commit(staging, error);
    for (size_t i = 0; i < PART_COUNT && done; i++)
        if (place->written[i])
            reporter_say(reporter, REPORT_NOTE, "kept %s", file_base_name(place->paths[i]));
    staging_destroy(staging);
    return done;
}

/* On a PostgreSQL database, eacct of EAR 4.3 to 6.3 prints 0 for every value of a signature. */
static bool check_values(const struct dataset *dataset, uint64_t job, struct error *error)
{
    bool has_loops = false;
    for (size_t i = 0; i < dataset->lanes.count; i++) {
        const struct lane *lane = dataset->lanes.items[i];
        if (lane->key.job != job || lane->origin != ORIGIN_EACCT)
            continue;
        has_loops |= lane->loops.count > 0;
        SLOTSET_EACH (slot, &lane->loops.nonzero)
            if (slot < SLOT_EXTRA && metric_is_measured(catalogue_at(slot)))
                return true;
    }
    return !has_loops ||
           error_set(error,
                     "eacct gave only zeros for the loops of job %" PRIu64 ", as it does when EAR's "
                     "database is PostgreSQL; read that directly, with --db or EARVIZ_DB",
                     job);
}

/* The dataset drops the loops that eacct repeats for each application of a step. */
static bool read_files(const struct eacct_files *place, uint64_t job, struct dataset *dataset,
                       struct error *error)
{
    struct input files[PART_EVENTS];
    size_t count = 0;
    for (size_t i = 0; i < PART_EVENTS; i++)
        if (place->written[i])
            files[count++] = (struct input){.path = place->paths[i], .named = true};
    if (!csv_load(dataset, files, count, ORIGIN_EACCT, error)) {
        error_append(error, "\neacct wrote this file; -k keeps it");
        return false;
    }
    bool done = !place->written[PART_EVENTS] || eacct_events_load(place->paths[PART_EVENTS], dataset, error);
    dataset_flush(dataset);
    return done && check_values(dataset, job, error);
}

/* Has eacct write a job's records to private files, and reads them. `said` gets what it printed. */
static bool load_job(const char *program, const struct job_spec *spec, bool keep, struct dataset *dataset,
                     struct buffer *said, struct error *error)
{
    struct eacct_files place;
    if (!eacct_files_open(&place, spec, error))
        return false;
    bool done = run_part(program, spec, &place, PART_LOOPS, said, error) &&
                run_part(program, spec, &place, PART_APPLICATIONS, said, error);
    if (done && (place.written[PART_LOOPS] || place.written[PART_APPLICATIONS])) {
        struct error cause = {0};
        if (!run_part(program, spec, &place, PART_EVENTS, NULL, &cause))
            reporter_say(dataset->reporter, REPORT_WARNING, "events are left out: %s", cause.text);
        done = (!keep || keep_files(&place, dataset->reporter, error)) &&
               read_files(&place, spec->job, dataset, error);
        if (done && !place.written[PART_LOOPS])
            reporter_say(dataset->reporter, REPORT_WARNING,
                         "eacct has no loops of job %s, so there are totals but no timeline: %s%s%s",
                         job_spec_name(spec).text,
                         missing_loops_cause(dataset->lanes.items, dataset->lanes.count, spec->job),
                         said->size > 0 ? ". eacct said: " : "", said->size > 0 ? said->data : "");
    }
    eacct_files_close(&place);
    return done;
}

static void explain_eacct(const char *said, struct buffer *advice)
{
    buffer_format(advice, "\neacct found nothing%s%s%s. The usual causes:", said ? " (it said: " : "",
                  said ? said : "", said ? ")" : "");
    buffer_put(advice, "\n  - the job is still running: eacct shows a step once it has ended"
                       "\n  - it is someone else's job: eacct shows users only their own"
                       "\n  - it has only just ended: EAR writes to its database in batches"
                       "\n  - EAR's daemon did not see it: that needs EAR's Slurm plug-in, or erun"
                       "\n'earviz-replay --doctor' checks why the job left no timeline");
}

static enum source_status load_jobs(const struct missing_jobs *missing, struct error *error)
{
    char *program = process_find("eacct");
    if (!program) {
        error_format(error, "eacct is not on PATH; try 'module load ear'");
        return SOURCE_ABSENT;
    }
    if (missing->failure)
        reporter_say(missing->request->reporter, REPORT_WARNING, "%s", missing->failure);
    reporter_say(missing->request->reporter, REPORT_NOTE, "asking %s", program);
    bool done = true;
    size_t advice_before = missing->advice->size;
    for (size_t i = 0; i < missing->specs.count && done; i++) {
        const struct job_spec *spec = &missing->specs.items[i];
        if (dataset_has(missing->dataset, spec))
            continue;
        struct buffer said = {0};
        done = load_job(program, spec, missing->request->keep_csv, missing->dataset, &said, error);
        if (done && missing->advice->size == advice_before && !dataset_has(missing->dataset, spec))
            explain_eacct(said.data, missing->advice);
        free(said.data);
    }
    free(program);
    return done ? SOURCE_READY : SOURCE_BROKE;
}

static bool check_program(const struct source_request *request, struct buffer *text)
{
    (void)request;
    char *path = process_find("eacct");
    bool found = path != NULL;
    buffer_put(text, found ? path : "not on PATH\nLoad EAR's module to see jobs that have no timeline.");
    free(path);
    return found;
}

const struct source eacct_source = {"eacct", load_jobs, check_program};
