#include "replay/base/os/file.h"
#include "replay/command/commands.h"
#include "replay/command/job_context.h"
#include "replay/command/measures.h"
#include "replay/command/totals.h"
#include "replay/output/compare/pair_text.h"
#include "replay/output/export/summary_rows.h"
#include "replay/output/terminal/summary_text.h"

#include <inttypes.h>

enum part { PART_SUMMARY, PART_OVERVIEW, PART_REPORT, PART_TRACE };

/* What the pass fills. */
struct results {
    struct summary summary;
    struct planned_overview *overview;
    struct planned_report *report;
    struct planned_trace *trace;
};

static bool write_rows(struct session *session, const struct summary *summary, const char *path,
                       struct error *error)
{
    FILE *stream = staging_open(session->staging, path, error);
    struct summary_rows *rows = stream ? summary_rows_open(stream, false, error) : NULL;
    if (rows)
        summary_rows_add_job(rows, summary);
    bool done = rows && summary_rows_finish(rows, error) && staging_close(session->staging, stream, error);
    summary_rows_destroy(rows);
    return done;
}

/* A part that refuses the job before it starts a file is left out; one that fails while writing ends the run.
 */
static bool write_part(struct session *session, struct results *results, const char *folder, const char *name,
                       enum part part, struct error *error)
{
    size_t files = staging_count(session->staging);
    char *path = file_join(folder, name);
    const struct summary *summary = &results->summary;
    bool done = part == PART_SUMMARY    ? write_rows(session, summary, path, error)
                : part == PART_OVERVIEW ? produce_overview(session, results->overview, summary, path, error)
                : part == PART_REPORT   ? produce_report(session, results->report, summary, path, error)
                                        : produce_trace(results->trace, summary, path, error);
    free(path);
    if (done || error->usage || files == 0 || staging_count(session->staging) > files)
        return done;
    reporter_say(session->reporter, REPORT_WARNING, "%s is left out: %s", name, error->text);
    *error = (struct error){0};
    return true;
}

/* Also destroys the plans. */
static bool write_folder(struct session *session, struct results *results, const struct summary *other,
                         struct error *error)
{
    const struct job *job = results->summary.job;
    char *name = text_format("earviz-%" PRIu64, job->id);
    const char *folder = session->options->output ? session->options->output : name;
    if (job->group.loop_count == 0)
        reporter_say(session->reporter, REPORT_NOTE,
                     "the job has no loop records, so there is no overview picture");
    bool done = write_part(session, results, folder, "summary.json", PART_SUMMARY, error) &&
                (job->group.loop_count == 0 ||
                 write_part(session, results, folder, "overview.png", PART_OVERVIEW, error)) &&
                write_part(session, results, folder, "report.html", PART_REPORT, error);
    /* The trace needs their memory. */
    planned_overview_destroy(results->overview);
    planned_report_destroy(results->report);
    done = done && write_part(session, results, folder, name, PART_TRACE, error);
    planned_trace_destroy(results->trace);
    char *path = file_join(folder, "comparison.png");
    done = done && (!other || produce_comparison(session, job, other->job, path, error));
    free(path);
    free(name);
    return done;
}

static bool present(struct job_context *job_context, const struct job *job, struct error *error)
{
    struct session *session = job_context->session;
    struct text_lines lines = text_lines_for(stdout);
    struct summary other;
    bool compares = session->options->compared.count > 0;
    if (compares && !job_context_load_compared(job_context, job, &other, error))
        return false;
    struct pass pass = pass_of_job(job, measures_pass_settings(session));
    struct results results = {.overview = plan_overview(session, &pass)};
    results.report = plan_report(session, &pass);
    results.trace = plan_trace(session, &pass);
    summary_run_pass(&results.summary, &pass, false);
    job_context_add(job_context, &results.summary, true);
    totals_show_summary(session, &results.summary, &lines);
    if (compares) {
        fputc('\n', stdout);
        pair_text_write(&lines, &results.summary, &other);
    }
    fflush(stdout);
    bool done = write_folder(session, &results, compares ? &other : NULL, error);
    summary_destroy(&results.summary);
    if (compares)
        summary_destroy(&other);
    return done;
}

static void present_logs(struct job_context *job_context)
{
    struct text_lines lines = text_lines_for(stdout);
    for (size_t i = 0; i < job_context->logs.count; i++) {
        struct facts row = {0};
        job_context_add_log_facts(job_context, &job_context->logs.items[i].log, &row);
        summary_text_facts(&lines, &row);
        facts_destroy(&row);
    }
}

static bool present_jobs(struct session *session, const struct view *view, struct error *error)
{
    const struct options *options = session->options;
    /* These ask for what only one job has. */
    if (options->output || options->compared.count > 0 || options->darshan_files.count > 0) {
        (void)!load_single_job(session->loads.items[0], error);
        error_append(error, "; --format summary lists them all");
        return false;
    }
    struct text_lines lines = text_lines_for(stdout);
    totals_show_jobs(session, view, &lines);
    fflush(stdout);
    reporter_say(session->reporter, REPORT_NOTE,
                 "for pictures, a report and a trace, choose one job with -j; --format summary lists the "
                 "steps and their findings");
    return true;
}

bool command_all(struct session *session, struct error *error)
{
    struct job_context job_context;
    const struct view *view =
        job_context_open(&job_context, session, error) ? job_context_load(&job_context, error) : NULL;
    bool done = view != NULL;
    if (view && view->job_count == 1) {
        done = present(&job_context, view->jobs, error);
    } else if (view && view->job_count == 0) {
        present_logs(&job_context);
    } else if (view) {
        done = present_jobs(session, view, error);
    }
    job_context_close(&job_context);
    return done;
}
