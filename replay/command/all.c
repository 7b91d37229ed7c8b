#include "replay/base/file.h"
#include "replay/command/commands.h"
#include "replay/command/surroundings.h"
#include "replay/output/summary_rows.h"
#include "replay/output/summary_text.h"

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

static bool present(struct surroundings *around, const struct job *job, struct error *error)
{
    struct session *session = around->session;
    struct prose prose = prose_for(stdout);
    struct summary summary;
    struct summary other;
    bool compares = session->options->has_compare;
    if (compares && !surroundings_compared(around, job, &other, error))
        return false;
    session_summarise(session, job, &summary);
    surroundings_add(around, &summary, true);
    summary_text_job(&prose, &summary);
    if (compares) {
        fputc('\n', stdout);
        summary_text_comparison(&prose, &summary, &other);
    }
    fflush(stdout);
    bool done = write_folder(session, &summary, compares ? &other : NULL, error);
    summary_destroy(&summary);
    if (compares)
        summary_destroy(&other);
    return done;
}

static void present_logs(struct surroundings *around)
{
    struct prose prose = prose_for(stdout);
    for (size_t i = 0; i < around->logs.count; i++) {
        struct facts row = {0};
        surroundings_state_log(around, &around->logs.items[i].log, &row);
        summary_text_facts(&prose, &row);
        facts_destroy(&row);
    }
}

bool command_all(struct session *session, struct error *error)
{
    struct surroundings around;
    const struct view *view =
        surroundings_open(&around, session, error) ? surroundings_load(&around, error) : NULL;
    bool done = view != NULL;
    if (view && view->job_count == 1) {
        done = present(&around, view->jobs, error);
    } else if (view && view->job_count == 0) {
        present_logs(&around);
    } else if (view) {
        done = error_usage(error, "found %zu jobs (", view->job_count);
        for (size_t i = 0; i < MIN_OF(view->job_count, (size_t)20); i++)
            error_append(error, "%s%" PRIu64, i > 0 ? ", " : "", view->jobs[i].id);
        error_append(error, "%s); choose one with -j, or list them with --format summary",
                     view->job_count > 20 ? ", ..." : "");
    }
    surroundings_close(&around);
    return done;
}
