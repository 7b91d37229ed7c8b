#include "replay/analysis/compare/run_pair.h"
#include "replay/command/commands.h"
#include "replay/command/job_context.h"
#include "replay/command/regions/region_totals.h"
#include "replay/command/totals.h"
#include "replay/model/job/job_filter.h"
#include "replay/output/compare/pair_text.h"
#include "replay/output/export/summary_rows.h"
#include "replay/output/picture/canvas.h"
#include "replay/output/terminal/fact_lines.h"
#include "replay/output/terminal/step_list.h"
#include "replay/output/terminal/summary_text.h"

#include <inttypes.h>

struct summary_listing {
    struct job_context job_context;
    const struct options *options;
    struct summary_rows *rows; /* NULL for text */
    struct text_lines lines;
    struct step_list steps;
    struct facts shard; /* goes into every row */
    size_t count;
    bool alone, with_system; /* the view has one job; the database is asked for the system around each */
};

static bool names_picture(const char *output)
{
    return output && canvas_format_of(output) != CANVAS_UNNAMED;
}

/* A row without records. */
static void add_row(struct summary_listing *listing, struct facts *facts)
{
    facts_merge(facts, &listing->shard);
    if (listing->rows) {
        summary_rows_add(listing->rows, facts, NULL, NULL);
    } else {
        fputs(listing->count > 0 ? "\n" : "", listing->lines.stream);
        summary_text_facts(&listing->lines, facts);
    }
    listing->count++;
}

static void add_job(struct summary_listing *listing, struct summary *summary)
{
    for (size_t i = 0; i < summary->job->step_count; i++)
        facts_merge(&summary->steps[i].facts, &listing->shard);
    if (listing->rows)
        summary_rows_add_job(listing->rows, summary);
    else if (listing->alone)
        totals_show_summary(listing->job_context.session, summary, &listing->lines);
    else
        step_list_add(&listing->steps, summary);
    listing->count++;
}

static void receive_summary(void *context, struct summary *summary)
{
    struct summary_listing *listing = context;
    job_context_add(&listing->job_context, summary, listing->with_system);
    add_job(listing, summary);
}

static void end_steps(struct summary_listing *listing)
{
    struct facts total = {0};
    step_list_add_facts(&listing->steps, &total);
    carbon_add_facts(&listing->job_context.session->factors, &total);
    step_list_put_total(&listing->steps, &total);
    fputc('\n', listing->lines.stream);
    fact_lines_put_selection(&listing->lines, &total);
    fact_lines_put_carbon(&listing->lines, &total);
    facts_destroy(&total);
}

static bool is_listed(const struct options *options, const struct job *job)
{
    return job_filter_takes(&(struct job_filter){&options->users, &options->names}, job) &&
           (options->start_time.kind == MOMENT_UNSET ||
            (job->group.from_ms < options->end_time.ms && job->group.to_ms >= options->start_time.ms));
}

static void add_jobs(struct summary_listing *listing, const struct view *view)
{
    const struct options *options = listing->options;
    bool alone = listing->alone = view->job_count == 1;
    /* Queries for every job of a directory would load the site's database unasked. */
    listing->with_system = options->database || options->selection.jobs.count > 0 ||
                           listing->job_context.logs.count > 0 ||
                           (alone && options->selection.shard_count == 0);
    ARRAY(const struct job *) jobs = {0};
    for (const struct job *job = view->jobs; job < view->jobs + view->job_count; job++)
        if (is_listed(options, job))
            *ARRAY_PUSH(&jobs) = job;
    struct summary_settings settings = session_summary_settings(listing->job_context.session);
    /* On a terminal, the lines of a list show the progress themselves. */
    if (!alone && listing->lines.terminal)
        settings.reporter = NULL;
    listing->steps.lines = &listing->lines;
    summary_each(jobs.items, jobs.count, &settings, receive_summary, listing);
    if (listing->steps.jobs > 0)
        end_steps(listing);
    free(jobs.items);
}

static bool list_jobs(struct summary_listing *listing, struct error *error)
{
    const struct view *view = job_context_load(&listing->job_context, error);
    if (!view)
        return false;
    add_jobs(listing, view);
    for (size_t i = 0; i < listing->job_context.logs.count; i++) {
        if (listing->job_context.logs.items[i].step)
            continue;
        struct facts row = {0};
        job_context_add_log_facts(&listing->job_context, &listing->job_context.logs.items[i].log, &row);
        add_row(listing, &row);
        facts_destroy(&row);
    }
    if (listing->count == 0 && listing->shard.count == 0)
        return job_filter_refuse(&(struct job_filter){&listing->options->users, &listing->options->names},
                                 error);
    return true;
}

static bool list_window(struct summary_listing *listing, struct error *error)
{
    struct facts row = {0};
    bool done = job_context_add_window_facts(&listing->job_context, &row, error);
    if (done)
        add_row(listing, &row);
    facts_destroy(&row);
    return done;
}

/* Sets one of the other runs beside the first. */
static bool list_pair(struct summary_listing *listing, const struct summary *first, struct summary *other,
                      struct error *error)
{
    if (listing->rows) {
        for (size_t i = 0; i < other->job->step_count; i++)
            run_pair_add_facts(first, other, &other->steps[i].facts);
        add_job(listing, other);
    } else {
        fputs(listing->count++ > 0 ? "\n" : "", listing->lines.stream);
        pair_text_write(&listing->lines, first, other);
    }
    const char *output = listing->options->output;
    if (!names_picture(output) && (listing->rows || (output && !destination_is_directory(output))))
        return true;
    /* Several pictures may be of steps of one job. */
    char *name =
        listing->options->compared.count > 1
            ? text_format("earviz-%s-vs-%s.png", job_label(first->job).text, job_label(other->job).text)
            : text_format("earviz-%" PRIu64 "-vs-%" PRIu64 ".png", first->job->id, other->job->id);
    char *path = destination_file(output, name);
    bool done = produce_comparison(listing->job_context.session, first->job, other->job, path, error);
    free(path);
    free(name);
    return done;
}

static bool list_comparison(struct summary_listing *listing, struct error *error)
{
    struct session *session = listing->job_context.session;
    size_t count = listing->options->compared.count;
    if (count > 1 && names_picture(listing->options->output))
        return error_usage(error,
                           "-o %s: heatmaps set two runs side by side; --format compare takes any number",
                           listing->options->output);
    const struct job *job = session_load_job(session, error);
    struct summary first = {0};
    struct summary *others = memory_zeroed(count, sizeof *others);
    bool done = job && job_context_load_compared(&listing->job_context, job, others, error);
    if (done) {
        session_summarise(session, job, &first);
        job_context_add(&listing->job_context, &first, true);
    }
    if (done && listing->rows)
        add_job(listing, &first);
    for (size_t i = 0; i < count; i++) {
        done = done && list_pair(listing, &first, &others[i], error);
        summary_destroy(&others[i]);
    }
    summary_destroy(&first);
    free(others);
    return done;
}

static unsigned shard_number(const struct selection *selection)
{
    return selection->shard ? selection->shard : selection->shard_count;
}

static bool list(struct summary_listing *listing, struct error *error)
{
    const struct options *options = listing->options;
    const struct selection *selection = &options->selection;
    if (selection->shard_count > 0) {
        char *shard = text_format("%u/%u", shard_number(selection), selection->shard_count);
        facts_add_text(&listing->shard, KEY_SHARD, shard);
        free(shard);
    }
    if (options->by && !options->by->find_row)
        return region_totals_write(listing->job_context.session, listing->rows, &listing->shard,
                                   &listing->lines, error);
    if (options->by)
        return totals_write(listing->job_context.session, listing->rows, &listing->shard, &listing->lines,
                            error);
    if (options->compared.count > 0)
        return list_comparison(listing, error);
    bool has_jobs = selection->jobs.count + options->paths.count + options->darshan_files.count +
                        selection->shard_count + options->users.count + options->names.count >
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
    if (names_picture(options->output) && options->compared.count == 0)
        return error_usage(
            error, "-o %s: a summary has a picture only with --compare; --format runtime draws one job",
            options->output);
    bool as_csv = options->output && text_ends_with(options->output, ".csv") &&
                  !destination_is_directory(options->output);
    if (as_csv && options->json)
        return error_usage(error, "choose either --json or -o %s", options->output);
    char *path = choose_path(options);
    struct summary_listing listing = {.options = options};
    FILE *stream = NULL;
    bool done = job_context_open(&listing.job_context, session, error) &&
                (stream = staging_open(session->staging, path, error));
    if (done && (as_csv || options->json || text_ends_with(path, ".json")))
        done = (listing.rows = summary_rows_open(stream, as_csv, error));
    if (done)
        listing.lines = text_lines_for(stream);
    done = done && list(&listing, error);
    if (done && listing.rows)
        done = summary_rows_finish(listing.rows, error);
    summary_rows_destroy(listing.rows);
    done = done && staging_close(session->staging, stream, error);
    facts_destroy(&listing.shard);
    free(path);
    job_context_close(&listing.job_context);
    return done;
}
