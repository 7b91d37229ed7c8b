#include "replay/cli/session.h"

#include "replay/cli/config_file.h"
#include "replay/cli/config_site.h"

bool session_open(struct session *session, const struct options *options, struct reporter *reporter,
                  struct error *error)
{
    *session = (struct session){.options = options, .reporter = reporter, .staging = staging_create()};
    if (!config_load(&session->config, options->config_file, reporter, error))
        return false;
    session->sources = (struct source_request){&options->paths,   options->database,
                                               options->keep_csv, config_interval_rule(&session->config),
                                               reporter,          options->jobs_file};
    struct facts findings = {0};
    config_flatten(&session->config, "findings", &findings);
    thresholds_read(&session->thresholds, &findings);
    facts_destroy(&findings);
    session->factors = options->factors;
    return config_site_read(&session->config, &session->factors, reporter, error);
}

void session_unload(struct session *session)
{
    while (session->loads.count > 0) {
        load_close(session->loads.items[--session->loads.count]);
        free(session->loads.items[session->loads.count]);
    }
}

void session_close(struct session *session)
{
    free(session->loads.items);
    free(session->compared);
    config_destroy(&session->config);
    staging_destroy(session->staging);
}

const struct view *session_load(struct session *session, const struct selection *selection,
                                struct error *error)
{
    struct load *load = *ARRAY_PUSH(&session->loads) = memory_zeroed(1, sizeof *load);
    if (!load_open(load, &session->sources, selection, error))
        return NULL;
    /* A later load is of a run to compare with. */
    if (session->options->command->shows_regions && session->loads.count == 1 && load->view.job_count == 1) {
        if (!session_load_regions(&load->regions, session, load->view.jobs, error))
            return NULL;
        load->view.jobs->regions = load->regions.spans.count > 0 ? &load->regions : NULL;
    }
    return &load->view;
}

const struct job *session_load_job(struct session *session, struct error *error)
{
    bool loaded = session_load(session, &session->options->selection, error);
    return loaded ? load_single_job(session->loads.items[session->loads.count - 1], error) : NULL;
}

const struct job *session_load_compared(struct session *session, size_t index, struct error *error)
{
    const struct options *options = session->options;
    if (!session->compared)
        session->compared = memory_zeroed(options->compared.count, sizeof *session->compared);
    struct selection *selection = &session->compared[index];
    *selection = options->selection;
    selection->jobs.items = &options->compared.items[index];
    selection->jobs.count = 1;
    selection->shard_count = 0;
    if (!session_load(session, selection, error))
        return NULL;
    struct load *load = session->loads.items[session->loads.count - 1];
    const struct job *job = load_single_job(load, error);
    for (struct load **earlier = session->loads.items; job && *earlier != load; earlier++) {
        view_add_neighbour(&(*earlier)->view, (*earlier)->dataset, job);
        view_add_neighbour(&load->view, load->dataset, (*earlier)->view.jobs);
    }
    return job;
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
