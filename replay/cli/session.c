#include "replay/cli/session.h"

#include "common/setting.h"
#include "replay/source/sources.h"

#include <inttypes.h>

struct load {
    struct dataset *dataset;
    struct view view;
    struct load *earlier;
};

bool session_open(struct session *session, const struct options *options, struct reporter *reporter,
                  struct error *error)
{
    *session = (struct session){.options = options, .reporter = reporter, .staging = staging_create()};
    if (!config_load(&session->config, options->config_file, reporter, error))
        return false;
    struct facts findings = {0};
    config_flatten(&session->config, "findings", &findings);
    thresholds_read(&session->thresholds, &findings);
    facts_destroy(&findings);
    return true;
}

void session_close(struct session *session)
{
    for (struct load *load; (load = session->loads); free(load)) {
        session->loads = load->earlier;
        view_close(&load->view);
        dataset_destroy(load->dataset);
    }
    config_destroy(&session->config);
    staging_destroy(session->staging);
}

static void announce(const struct dataset *dataset, const struct view *view, struct reporter *reporter)
{
    unsigned origins = 0;
    uint64_t loops = 0;
    for (size_t i = 0; i < view->job_count; i++) {
        origins |= view->jobs[i].origins;
        loops += view->jobs[i].group.loop_count;
    }
    struct buffer text = {0};
    const struct job *job = view->jobs;
    if (view->job_count == 1)
        buffer_format(&text, "job %s: %zu step%s, %zu node%s, ", dataset_job_name(dataset, job->id).text,
                      job->step_count, text_plural(job->step_count), job->group.node_count,
                      text_plural(job->group.node_count));
    else
        buffer_format(&text, "%zu jobs, ", view->job_count);
    buffer_format(&text, "%" PRIu64 " loop record%s", loops, text_plural(loops));
    const char *joint = " from ";
    for (enum origin origin = 0; origin < ORIGIN_COUNT; origin++) {
        if (origins >> origin & 1) {
            buffer_format(&text, "%s%s", joint, origin_name(origin));
            joint = " and ";
        }
    }
    reporter_say(reporter, REPORT_NOTE, "%s", text.data);
    free(text.data);
}

/* A job that was asked for among others must not go missing in silence. */
static void warn_of_missing_jobs(const struct dataset *dataset, struct reporter *reporter)
{
    const struct selection *selection = dataset->selection;
    for (size_t i = 0; i < selection->jobs.count && selection->shard_count == 0; i++) {
        struct job_spec spec = selection_job(selection, i);
        if (!dataset_has(dataset, &spec))
            reporter_say(reporter, REPORT_DAMAGE, "no records of job %s", job_spec_name(&spec).text);
    }
}

static void explain_places(const struct texts *paths, struct error *error)
{
    const char *prefix = setting_get("EARVIZ_PREFIX");
    error_append(error, "\nno timeline or EAR CSV file with records is in ");
    if (paths->count > 0)
        error_append(error, "%.200s%s", paths->items[0], paths->count > 1 ? " or the other paths" : "");
    else if (prefix)
        error_append(error, "the working directory, nor a timeline under EARVIZ_PREFIX, %.200s", prefix);
    else
        error_append(error, "the working directory, and EARVIZ_PREFIX is not set");
    error_append(error, "; --doctor checks why a job left none");
}

const struct view *session_load(struct session *session, const struct selection *selection,
                                struct error *error)
{
    const struct options *options = session->options;
    struct load *load = memory_zeroed(1, sizeof *load);
    load->earlier = session->loads;
    session->loads = load;
    load->dataset = dataset_create(selection, config_interval_rule(&session->config), session->reporter);
    struct source_request request = {
        .paths = &options->paths, .database = options->database, .keep_csv = options->keep_csv};
    struct buffer advice = {0};
    bool done = sources_load(&request, load->dataset, &advice, error);
    if (done && !view_open(&load->view, load->dataset, selection, error)) {
        bool met_records = load->dataset->passed.count + load->dataset->lanes.count > 0;
        /* A share of the jobs may well be empty. */
        done = selection->shard_count > 0 && met_records;
        if (!met_records)
            explain_places(&options->paths, error);
        error_append(error, "%s", advice.data ? advice.data : "");
    }
    free(advice.data);
    if (!done)
        return NULL;
    warn_of_missing_jobs(load->dataset, session->reporter);
    announce(load->dataset, &load->view, session->reporter);
    uint64_t repeats = load->dataset->builder.repeats;
    if (repeats > 0)
        reporter_say(session->reporter, REPORT_NOTE, "%" PRIu64 " repeated record%s counted once", repeats,
                     text_plural(repeats));
    char *unfinished =
        load->view.job_count == 1 ? job_list_nodes(load->view.jobs, lane_is_unfinished, false) : NULL;
    if (unfinished)
        reporter_say(session->reporter, REPORT_NOTE, "no end was reported on %s: still running, or killed",
                     unfinished);
    free(unfinished);
    return &load->view;
}

bool session_refuse_several_jobs(const struct dataset *dataset, struct error *error)
{
    struct buffer jobs = {0};
    dataset_list_jobs(dataset, &jobs);
    error_format(error, "this output shows one job; choose it with -j from %s", jobs.data);
    error->usage = true;
    free(jobs.data);
    return false;
}

const struct job *session_load_job(struct session *session, struct error *error)
{
    const struct view *view = session_load(session, &session->options->selection, error);
    bool one = view && (view->job_count == 1 || session_refuse_several_jobs(session->loads->dataset, error));
    return one ? view->jobs : NULL;
}

struct summary_settings session_summary_settings(const struct session *session)
{
    return (struct summary_settings){.thresholds = &session->thresholds,
                                     .threads = session->options->threads,
                                     .reporter = session->reporter};
}

void session_summarise(const struct session *session, const struct job *job, struct summary *summary)
{
    struct summary_settings settings = session_summary_settings(session);
    summary_compute(summary, job, &settings);
}

void session_find_waste(const struct session *session, const struct job *job, struct summary *summary)
{
    struct summary_settings settings = session_summary_settings(session);
    settings.findings_only = true;
    summary_compute(summary, job, &settings);
}

void session_report_damage(struct session *session)
{
    for (struct load *load = session->loads; load; load = load->earlier)
        store_report_damage(load->dataset->builder.store, session->reporter);
}
