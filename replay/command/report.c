#include "replay/command/commands.h"
#include "replay/command/dashboard.h"
#include "replay/output/page.h"

#include <inttypes.h>

struct planned_report {
    struct dashboard dashboard;
    bool possible;
    struct error error; /* why not */
};

static void warn_of_absent_metrics(const struct dashboard *dashboard, struct reporter *reporter)
{
    const struct job *job = dashboard->tracks.job;
    for (size_t i = 0; i < dashboard->report.first_count; i++)
        if (!grid_has_rows(&dashboard->tracks, &dashboard->measures.items[i]))
            reporter_say(reporter, REPORT_WARNING, "job %" PRIu64 " has no samples of %s", job->id,
                         dashboard->measures.items[i].name);
}

struct planned_report *plan_report(const struct session *session, struct pass *pass)
{
    struct planned_report *plan = memory_zeroed(1, sizeof *plan);
    plan->possible = dashboard_open(&plan->dashboard, session, pass->job, &plan->error);
    if (plan->possible)
        report_plan(&plan->dashboard.report, pass);
    return plan;
}

void planned_report_destroy(struct planned_report *plan)
{
    dashboard_close(&plan->dashboard);
    free(plan);
}

bool produce_report(struct session *session, struct planned_report *plan, const struct summary *summary,
                    const char *path, struct error *error)
{
    if (!plan->possible) {
        *error = plan->error;
        return false;
    }
    warn_of_absent_metrics(&plan->dashboard, session->reporter);
    plan->dashboard.report.summary = summary;
    struct buffer html = {0};
    bool done = report_compose(&html, &plan->dashboard.report, error) &&
                staging_write(session->staging, path, html.data, html.size, error);
    free(html.data);
    return done;
}

bool command_report(struct session *session, struct error *error)
{
    const struct job *job = page_available(PAGE_UPLOT, error) ? session_load_job(session, error) : NULL;
    if (!job)
        return false;
    struct summary summary;
    struct pass pass = pass_of_job(job, measures_pass_settings(session));
    struct planned_report *plan = plan_report(session, &pass);
    dashboard_summarise(session, &pass, &summary);
    char name[48];
    snprintf(name, sizeof name, "earviz-%" PRIu64 ".html", job->id);
    char *path = destination_file(session->options->output, name);
    bool done = produce_report(session, plan, &summary, path, error);
    planned_report_destroy(plan);
    free(path);
    summary_destroy(&summary);
    return done;
}
