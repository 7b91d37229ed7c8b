#include "replay/command/dashboard.h"

#include "replay/analysis/summary/policy.h"
#include "replay/analysis/totals/carbon.h"

bool dashboard_open(struct dashboard *dashboard, const struct session *session, const struct job *job,
                    struct error *error)
{
    *dashboard = (struct dashboard){
        .report = {.title = session->options->title, .settings = measures_pass_settings(session)}};
    dashboard->report.peak_gflops = config_item(&session->config, "roofline.peak_gflops")->valuedouble;
    dashboard->report.peak_gbs = config_item(&session->config, "roofline.peak_gbs")->valuedouble;
    if (!job)
        return true;
    struct measures *measures = &dashboard->measures;
    if (!measures_choose(session, job, measures, error))
        return false;
    dashboard->report.first_count = measures->count;
    for (const struct metric *metric = catalogue; metric->scope != SCOPE_EXTRA; metric++)
        if (metric_is_measured(metric) && slotset_has_metric(&job->group.nonzero, metric) &&
            !measures_have(measures, metric->name))
            *ARRAY_PUSH(measures) = measure_of_metric(metric);
    grid_tracks_open(&dashboard->tracks, job);
    dashboard->report.tracks = &dashboard->tracks;
    dashboard->report.measures = measures->items;
    dashboard->report.measure_count = measures->count;
    return true;
}

void dashboard_close(struct dashboard *dashboard)
{
    report_close(&dashboard->report);
    grid_tracks_close(&dashboard->tracks);
    free(dashboard->measures.items);
}

void dashboard_summarise(const struct session *session, struct pass *pass, struct summary *summary)
{
    const struct job *job = pass->job;
    summary_run_pass(summary, pass, true);
    for (size_t i = 0; i < job->step_count; i++)
        policy_add_facts(&job->steps[i].group, &summary->steps[i].facts);
    carbon_add_to_summary(&session->factors, summary);
}
