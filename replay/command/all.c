#include "replay/base/os/file.h"
#include "replay/command/commands.h"
#include "replay/command/job_context.h"
#include "replay/output/export/summary_rows.h"
#include "replay/output/terminal/summary_text.h"

#include <inttypes.h>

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
static bool
write_part(struct session *session, const struct summary *summary, const char *folder, const char *name,
           bool (*produce)(struct session *, const struct summary *, const char *, struct error *),
           struct error *error)
{
    size_t files = staging_count(session->staging);
    char *path = file_join(folder, name);
    bool done = produce(session, summary, path, error);
    free(path);
    if (done || error->usage || files == 0 || staging_count(session->staging) > files)
        return done;
    reporter_say(session->reporter, REPORT_WARNING, "%s is left out: %s", name, error->text);
    *error = (struct error){0};
    return true;
}

static bool write_folder(struct session *session, const struct summary *summary, const struct summary *other,
                         struct error *error)
{
    const struct job *job = summary->job;
    char *name = text_format("earviz-%" PRIu64, job->id);
    const char *folder = session->options->output ? session->options->output : name;
    if (job->group.loop_count == 0)
        reporter_say(session->reporter, REPORT_NOTE,
                     "the job has no loop records, so there is no overview picture");
    bool done = write_part(session, summary, folder, "summary.json", write_rows, error) &&
                (job->group.loop_count == 0 ||
                 write_part(session, summary, folder, "overview.png", produce_overview, error)) &&
                write_part(session, summary, folder, "report.html", produce_report, error) &&
                write_part(session, summary, folder, name, produce_trace, error);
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
    struct summary summary;
    struct summary other;
    bool compares = session->options->has_compare;
    if (compares && !job_context_load_compared(job_context, job, &other, error))
        return false;
    session_summarise(session, job, &summary);
    job_context_add(job_context, &summary, true);
    summary_text_job(&lines, &summary);
    if (compares) {
        fputc('\n', stdout);
        summary_text_comparison(&lines, &summary, &other);
    }
    fflush(stdout);
    bool done = write_folder(session, &summary, compares ? &other : NULL, error);
    summary_destroy(&summary);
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
        done = error_usage(error, "found %zu jobs (", view->job_count);
        for (size_t i = 0; i < MIN_OF(view->job_count, (size_t)20); i++)
            error_append(error, "%s%" PRIu64, i > 0 ? ", " : "", view->jobs[i].id);
        error_append(error, "%s); choose one with -j, or list them with --format summary",
                     view->job_count > 20 ? ", ..." : "");
    }
    job_context_close(&job_context);
    return done;
}
