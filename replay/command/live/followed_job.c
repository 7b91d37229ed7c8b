#include "replay/command/live/followed_job.h"

#include <ctype.h>

/* The columns of a newer EAR are known only from its records. They are written in capitals. */
static bool may_be_new_column(const char *name)
{
    while (*name && !isupper((unsigned char)*name))
        name++;
    return *name != '\0';
}

bool followed_job_check_metrics(const struct session *session, struct error *error)
{
    const struct texts *names = &session->options->metrics;
    for (size_t i = 0; i < names->count; i++) {
        struct measure measure;
        if (!may_be_new_column(names->items[i]) &&
            !config_measure(&session->config, names->items[i], NULL, &measure, error))
            return false;
    }
    return true;
}

void followed_job_open(struct followed_job *followed, const struct session *session, struct live *live,
                       void (*write_summary)(struct buffer *bytes, const struct summary *summary),
                       int rest_factor)
{
    *followed = (struct followed_job){
        .session = session,
        .drawing = session,
        .live = live,
        .summary = {.session = session, .write = write_summary, .rest_factor = rest_factor},
        .plain_options = *session->options,
        .plain_session = *session};
    followed->plain_options.metrics.count = 0;
    followed->plain_session.options = &followed->plain_options;
}

void followed_job_close(struct followed_job *followed)
{
    live_summary_close(&followed->summary);
    latest_power_destroy(&followed->power);
    job_status_destroy(&followed->status);
    live_close(followed->live);
    free(followed->metric_problem);
}

static void check_metrics_of_job(struct followed_job *followed)
{
    const struct texts *names = &followed->session->options->metrics;
    free(followed->metric_problem);
    followed->metric_problem = NULL;
    for (size_t i = 0; i < names->count && !followed->metric_problem; i++) {
        struct measure measure;
        struct error error;
        if (may_be_new_column(names->items[i]) && !config_measure(&followed->session->config, names->items[i],
                                                                  followed->job->extras, &measure, &error))
            followed->metric_problem = text_format("-m is left aside: %s", error.text);
    }
    followed->drawing = followed->metric_problem ? &followed->plain_session : followed->session;
}

static void renew_status(struct followed_job *followed)
{
    struct live_summary *summary = &followed->summary;
    job_status_compute(&followed->status, followed->job, moment_now_ms());
    bool runs = followed->status.state == JOB_RUNNING;
    /* The last figures of a job are the ones that get written down. */
    if (summary->job_runs && !runs)
        summary->next_ms = 0;
    summary->stale |= summary->job_runs != runs;
    summary->job_runs = runs;
    followed->version++;
}

bool followed_job_poll(struct followed_job *followed, bool *changed, struct error *error)
{
    bool done = live_poll(followed->live, changed, error);
    *changed |= followed->job != live_job(followed->live);
    followed->job = live_job(followed->live);
    if (followed->restarts != live_restarts(followed->live))
        live_summary_close(&followed->summary);
    followed->restarts = live_restarts(followed->live);
    followed->summary.stale |= *changed;
    followed->version += *changed;
    if (followed->job && *changed)
        check_metrics_of_job(followed);
    if (followed->job && (*changed || moment_now_ms() > followed->status.expiry_ms))
        renew_status(followed);
    return done;
}

void followed_job_renew_power(struct followed_job *followed)
{
    if (followed->job && followed->power_version != followed->version)
        latest_power_compute(&followed->power, followed->job, &followed->status,
                             &followed->session->thresholds);
    followed->power_version = followed->version;
}

const char *followed_job_problem(const struct followed_job *followed)
{
    return live_damage(followed->live) ? live_damage(followed->live) : followed->metric_problem;
}
