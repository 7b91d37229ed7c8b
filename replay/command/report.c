#include "replay/command/commands.h"
#include "replay/command/dashboard.h"
#include "replay/output/page.h"

#include <inttypes.h>

static void warn_of_absent_metrics(const struct dashboard *dashboard, struct reporter *reporter)
{
    const struct job *job = dashboard->tracks.job;
    for (size_t i = 0; i < dashboard->report.first_count; i++) {
        struct grid grid;
        grid_open(&grid, &dashboard->tracks, &dashboard->measures.items[i], 1);
        if (grid.row_count == 0)
            reporter_say(reporter, REPORT_WARNING, "job %" PRIu64 " has no samples of %s", job->id,
                         grid.measure.name);
        grid_close(&grid);
    }
}

bool produce_report(struct session *session, const struct summary *summary, const char *path,
                    struct error *error)
{
    struct dashboard dashboard;
    struct buffer html = {0};
    bool done = dashboard_open(&dashboard, session, summary->job, error);
    if (done)
        warn_of_absent_metrics(&dashboard, session->reporter);
    dashboard.report.summary = summary;
    dashboard.report.reporter = session->reporter;
    done = done && report_compose(&html, &dashboard.report, error) &&
           staging_write(session->staging, path, html.data, html.size, error);
    free(html.data);
    dashboard_close(&dashboard);
    return done;
}

bool command_report(struct session *session, struct error *error)
{
    const struct job *job = page_available(PAGE_UPLOT, error) ? session_load_job(session, error) : NULL;
    if (!job)
        return false;
    struct summary summary;
    dashboard_summarise(session, job, &summary);
    char name[48];
    snprintf(name, sizeof name, "earviz-%" PRIu64 ".html", job->id);
    char *path = destination_file(session->options->output, name);
    bool done = produce_report(session, &summary, path, error);
    free(path);
    summary_destroy(&summary);
    return done;
}
