#include "replay/command/totals.h"

#include "replay/analysis/totals/totals.h"
#include "replay/model/job/job_filter.h"
#include "replay/output/terminal/fact_lines.h"
#include "replay/output/terminal/summary_text.h"
#include "replay/source/database/ended_jobs.h"

struct totals_output {
    struct totals totals;
    struct totals_text table;
    struct summary_rows *rows; /* NULL for the table */
    const struct facts *shard;
    struct job_filter filter;
    const struct view *from_files; /* whose jobs the database must not give again, or NULL */
};

static void receive_row(void *context, const char *label, struct facts *row)
{
    struct totals_output *output = context;
    if (!output->rows) {
        totals_text_add(&output->table, label, row);
        return;
    }
    facts_merge(row, output->shard);
    summary_rows_add(output->rows, row, NULL, NULL);
}

static void open_output(struct totals_output *output, const struct session *session,
                        const struct grouping *grouping)
{
    *output = (struct totals_output){.totals = {grouping, session_summary_settings(session),
                                                &session->factors, .receive = receive_row, .context = output},
                                     .table = {.grouping = grouping}};
}

static int compare_id(const void *id, const void *job)
{
    return COMPARE(*(const uint64_t *)id, ((const struct job *)job)->id);
}

static bool has_job(const struct view *view, uint64_t id)
{
    return view && view->job_count > 0 &&
           bsearch(&id, view->jobs, view->job_count, sizeof *view->jobs, compare_id);
}

static void add_view(struct totals_output *output, const struct view *view)
{
    ARRAY(const struct job *) jobs = {0};
    for (const struct job *job = view->jobs; job < view->jobs + view->job_count; job++)
        if (job_filter_takes(&output->filter, job) && !has_job(output->from_files, job->id))
            *ARRAY_PUSH(&jobs) = job;
    totals_add_jobs(&output->totals, jobs.items, jobs.count);
    free(jobs.items);
}

/* Writes the table unless `lines` is NULL. */
static void close_output(struct totals_output *output, const struct text_lines *lines)
{
    struct facts all = {0};
    totals_finish(&output->totals, &all);
    if (lines && output->table.rows > 0) {
        totals_text_add_total(&output->table, &all);
        totals_text_put(&output->table, lines);
        fputc('\n', lines->stream);
        fact_lines_put_selection(lines, &all);
        fact_lines_put_carbon(lines, &all);
    }
    facts_destroy(&all);
    totals_text_destroy(&output->table);
}

static bool add_batch(void *output, const struct view *view, struct error *error)
{
    (void)error;
    add_view(output, view);
    return true;
}

/* The query is not narrowed to the users, so that other users' jobs still take their part of shared nodes. */
static enum source_status add_period(struct totals_output *output, const struct session *session,
                                     struct error *error)
{
    const struct selection *selection = &session->options->selection;
    struct ended_jobs_request period = {.after_ms = selection->from.ms,
                                        .until_ms = selection->to.ms,
                                        .also_later = true,
                                        .selection = selection,
                                        .receive = add_batch,
                                        .context = output};
    output->totals.settings.reporter = NULL;
    return ended_jobs_read(&session->sources, &period, error);
}

static bool add_loaded(struct totals_output *output, struct session *session, struct error *error)
{
    const struct view *view = session_load(session, &session->options->selection, error);
    if (view)
        add_view(output, view);
    output->from_files = view;
    return view != NULL;
}

static bool add_sources(struct totals_output *output, struct session *session, struct error *error)
{
    const struct options *options = session->options;
    bool has_period = options->selection.window_is_period;
    bool has_paths = options->paths.count > 0;
    if (options->selection.jobs.count > 0 || (has_paths && !(has_period && options->database)))
        return add_loaded(output, session, error);
    if (!has_period)
        return options->database
                   ? error_usage(error, "totals from the database need -j, or --start-time and --end-time")
                   : add_loaded(output, session, error);
    if (has_paths && !add_loaded(output, session, error) && !session->loads.items[0]->is_unselected)
        return false;
    enum source_status status = add_period(output, session, error);
    return status == SOURCE_ABSENT && !has_paths ? add_loaded(output, session, error)
                                                 : status == SOURCE_READY;
}

bool totals_write(struct session *session, struct summary_rows *rows, const struct facts *shard,
                  const struct text_lines *lines, struct error *error)
{
    const struct options *options = session->options;
    struct totals_output output;
    open_output(&output, session, options->by);
    output.rows = rows;
    output.shard = shard;
    output.filter = (struct job_filter){&options->users, &options->names};
    bool done = add_sources(&output, session, error);
    if (done && output.totals.all.jobs == 0 && options->selection.shard_count == 0)
        done = job_filter_refuse(&output.filter, error);
    close_output(&output, done && !rows ? lines : NULL);
    return done;
}

void totals_show_jobs(const struct session *session, const struct view *view, const struct text_lines *lines)
{
    struct totals_output output;
    open_output(&output, session, grouping_by_name("job"));
    add_view(&output, view);
    close_output(&output, lines);
}

void totals_show_summary(const struct session *session, const struct summary *summary,
                         const struct text_lines *lines)
{
    bool is_workflow = false;
    for (size_t i = 0; i < summary->job->step_count; i++)
        is_workflow |= facts_find(&summary->steps[i].facts, KEY_PROGRAMS) != NULL;
    if (!is_workflow) {
        summary_text_job(lines, summary, NULL);
        return;
    }
    struct totals_output output;
    struct facts all = {0};
    open_output(&output, session, grouping_by_name("app"));
    totals_add_jobs(&output.totals, &summary->job, 1);
    totals_finish(&output.totals, &all);
    totals_text_add_total(&output.table, &all);
    summary_text_job(lines, summary, &output.table);
    facts_destroy(&all);
    totals_text_destroy(&output.table);
}
