#include "replay/analysis/comparison.h"
#include "replay/base/parallel.h"
#include "replay/command/commands.h"
#include "replay/command/surroundings.h"
#include "replay/output/canvas.h"
#include "replay/output/summary_rows.h"
#include "replay/output/summary_text.h"

#include <inttypes.h>

/* Jobs are summarised this many at a time, so that their rows need not be held. */
enum { BATCH_JOBS = 64 };

struct listing {
    struct surroundings around;
    const struct options *options;
    struct summary_rows *rows; /* NULL for text */
    struct prose prose;
    struct facts shard; /* goes into every row */
    size_t count;
};

static bool names_picture(const char *output)
{
    return output && canvas_format_of(output) != CANVAS_UNNAMED;
}

/* A row without records. */
static void add_row(struct listing *listing, struct facts *facts)
{
    facts_merge(facts, &listing->shard);
    if (listing->rows) {
        summary_rows_add(listing->rows, facts, NULL, NULL);
    } else {
        fputs(listing->count > 0 ? "\n" : "", listing->prose.stream);
        summary_text_facts(&listing->prose, facts);
    }
    listing->count++;
}

static void add_job(struct listing *listing, struct summary *summary, bool alone)
{
    for (size_t i = 0; i < summary->job->step_count; i++)
        facts_merge(&summary->steps[i].facts, &listing->shard);
    if (listing->rows)
        summary_rows_add_job(listing->rows, summary);
    else if (alone)
        summary_text_job(&listing->prose, summary);
    else
        summary_text_list(&listing->prose, summary, listing->count == 0);
    listing->count++;
}

struct job_batch {
    const struct job *jobs[BATCH_JOBS];
    struct summary summaries[BATCH_JOBS];
    struct summary_settings settings;
};

static void summarise_one(void *context, size_t index)
{
    struct job_batch *batch = context;
    summary_compute(&batch->summaries[index], batch->jobs[index], &batch->settings);
}

static bool in_window(const struct job *job, const struct options *options)
{
    return options->start_time.kind == MOMENT_UNSET ||
           (job->group.from_ms < options->end_time.ms && job->group.to_ms >= options->start_time.ms);
}

static void add_jobs(struct listing *listing, const struct view *view)
{
    const struct options *options = listing->options;
    struct reporter *reporter = listing->around.session->reporter;
    bool alone = view->job_count == 1;
    /* Queries for every job of a directory would load the site's database unasked. */
    bool with_system = options->database || options->selection.jobs.count > 0 ||
                       listing->around.logs.count > 0 || (alone && options->selection.shard_count == 0);
    struct job_batch batch = {.settings = {.prepared = &listing->around.thresholds,
                                           .threads = alone ? options->threads : 1,
                                           .reporter = alone ? reporter : NULL}};
    for (size_t next = 0; next < view->job_count;) {
        size_t count = 0;
        for (; next < view->job_count && count < BATCH_JOBS; next++)
            if (in_window(&view->jobs[next], options))
                batch.jobs[count++] = &view->jobs[next];
        parallel_for(options->threads, count, summarise_one, &batch);
        for (size_t i = 0; i < count; i++) {
            surroundings_add(&listing->around, &batch.summaries[i], with_system);
            add_job(listing, &batch.summaries[i], alone);
            summary_destroy(&batch.summaries[i]);
        }
        if (!listing->prose.terminal)
            reporter_progress(reporter, "summarising jobs", next, view->job_count);
    }
}

static bool list_jobs(struct listing *listing, struct error *error)
{
    const struct view *view = surroundings_load(&listing->around, error);
    if (!view)
        return false;
    add_jobs(listing, view);
    for (size_t i = 0; i < listing->around.logs.count; i++) {
        if (listing->around.logs.items[i].step)
            continue;
        struct facts row = {0};
        surroundings_state_log(&listing->around, &listing->around.logs.items[i].log, &row);
        add_row(listing, &row);
        facts_destroy(&row);
    }
    if (listing->count == 0 && listing->shard.count == 0)
        return error_set(error, "no job ran between --start-time and --end-time");
    return true;
}

static bool list_window(struct listing *listing, struct error *error)
{
    struct facts row = {0};
    bool done = surroundings_state_window(&listing->around, &row, error);
    if (done)
        add_row(listing, &row);
    facts_destroy(&row);
    return done;
}

static bool list_comparison(struct listing *listing, struct error *error)
{
    struct session *session = listing->around.session;
    const struct job *job = session_load_job(session, error);
    struct summary first;
    struct summary second;
    if (!job || !surroundings_compared(&listing->around, job, &second, error))
        return false;
    session_summarise(session, job, &first);
    surroundings_add(&listing->around, &first, true);
    if (listing->rows) {
        for (size_t i = 0; i < second.job->step_count; i++)
            comparison_state(&first, &second, &second.steps[i].facts);
        add_job(listing, &first, false);
        add_job(listing, &second, false);
    } else {
        summary_text_comparison(&listing->prose, &first, &second);
    }
    const char *output = listing->options->output;
    char name[64];
    snprintf(name, sizeof name, "earviz-%" PRIu64 "-vs-%" PRIu64 ".png", job->id, second.job->id);
    char *path = destination_file(output, name);
    bool drawn = names_picture(output) || (!listing->rows && (!output || destination_is_directory(output)));
    bool done = !drawn || produce_comparison(session, job, second.job, path, error);
    free(path);
    summary_destroy(&first);
    summary_destroy(&second);
    return done;
}

static unsigned shard_number(const struct selection *selection)
{
    return selection->shard ? selection->shard : selection->shard_count;
}

static bool list(struct listing *listing, struct error *error)
{
    const struct options *options = listing->options;
    const struct selection *selection = &options->selection;
    if (selection->shard_count > 0) {
        char *shard = text_format("%u/%u", shard_number(selection), selection->shard_count);
        facts_add_text(&listing->shard, "shard", shard);
        free(shard);
    }
    if (options->has_compare)
        return list_comparison(listing, error);
    bool has_jobs =
        selection->jobs.count + options->paths.count + options->darshan_files.count + selection->shard_count >
        0;
    return options->start_time.kind != MOMENT_UNSET && !has_jobs ? list_window(listing, error)
                                                                 : list_jobs(listing, error);
}

/* Where the text or the rows go, for free(). Shards have names of their own, so that they can share -o. */
static char *choose_path(const struct options *options)
{
    const struct selection *selection = &options->selection;
    const char *ending = options->json ? "json" : "txt";
    if (!options->output || names_picture(options->output))
        return text_copy("-");
    char *name = selection->shard_count > 0 ? text_format("summary-%u-of-%u.%s", shard_number(selection),
                                                          selection->shard_count, ending)
                                            : text_format("summary.%s", ending);
    char *path = destination_file(options->output, name);
    free(name);
    return path;
}

bool command_summary(struct session *session, struct error *error)
{
    const struct options *options = session->options;
    if (names_picture(options->output) && !options->has_compare)
        return error_usage(
            error, "-o %s: a summary has a picture only with --compare; --format runtime draws one job",
            options->output);
    bool as_csv = options->output && text_ends_with(options->output, ".csv") &&
                  !destination_is_directory(options->output);
    if (as_csv && options->json)
        return error_usage(error, "choose either --json or -o %s", options->output);
    char *path = choose_path(options);
    struct listing listing = {.options = options};
    FILE *stream = NULL;
    bool done = surroundings_open(&listing.around, session, error) &&
                (stream = staging_open(session->staging, path, error));
    if (done && (as_csv || options->json || text_ends_with(path, ".json")))
        done = (listing.rows = summary_rows_open(stream, as_csv, error));
    if (done)
        listing.prose = prose_for(stream);
    done = done && list(&listing, error);
    if (done && listing.rows)
        done = summary_rows_finish(listing.rows, error);
    summary_rows_destroy(listing.rows);
    done = done && staging_close(session->staging, stream, error);
    facts_destroy(&listing.shard);
    free(path);
    surroundings_close(&listing.around);
    return done;
}
