#include "replay/command/measures.h"

#include "replay/analysis/bins/grid.h"

#include <string.h>

bool measures_have(const struct measures *measures, const char *name)
{
    for (size_t i = 0; i < measures->count; i++)
        if (strcmp(measures->items[i].name, name) == 0)
            return true;
    return false;
}

/* The configuration may have relabelled the metric, or given its name to another column. */
static void add_metrics_of(const struct session *session, const struct job *job, struct measures *measures)
{
    const struct metric *metrics[GRID_MAX_OVERVIEW];
    size_t count = grid_choose_metrics(job, metrics);
    for (size_t i = 0; i < count; i++) {
        struct measure measure;
        struct error ignored = {0};
        if (!config_measure(&session->config, metrics[i]->name, job->extras, &measure, &ignored) ||
            measure.count == 0 || catalogue_at(measure.slots[0]) != metrics[i])
            measure = measure_of_metric(metrics[i]);
        *ARRAY_PUSH(measures) = measure;
    }
}

bool measures_choose(const struct session *session, const struct job *job, struct measures *measures,
                     struct error *error)
{
    const struct texts *names = &session->options->metrics;
    *measures = (struct measures){0};
    if (names->count == 0)
        add_metrics_of(session, job, measures);
    for (size_t i = 0; i < names->count; i++) {
        struct measure measure;
        if (!config_measure(&session->config, names->items[i], job->extras, &measure, error))
            return false;
        if (!measures_have(measures, measure.name))
            *ARRAY_PUSH(measures) = measure;
    }
    return true;
}

struct pass_settings measures_pass_settings(const struct session *session)
{
    return (struct pass_settings){&session->thresholds, session->options->threads, session->reporter};
}
