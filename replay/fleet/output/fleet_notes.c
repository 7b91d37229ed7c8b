#include "replay/fleet/output/fleet_notes.h"

#include "replay/fleet/output/fleet_text.h"

static void note_dropped_features(const struct fleet_jobs *fleet_jobs, struct reporter *reporter)
{
    const struct feature_set *set = fleet_jobs->settings.set;
    struct buffer text = {0};
    for (size_t i = 0; i < set->features.count; i++) {
        if (fleet_jobs->usable[i] || set->features.items[i].shown_only)
            continue;
        buffer_format(&text, "%s%s", text.size > 0 ? ", " : "", set->features.items[i].name);
        if (fleet_jobs->lacking[i] < fleet_jobs->kept)
            buffer_format(&text, " (in %zu jobs)", fleet_jobs->lacking[i]);
    }
    if (text.size > 0)
        reporter_say(reporter, REPORT_NOTE, "dropped the features that the source lacks: %s", text.data);
    free(text.data);
}

bool fleet_note_omissions(const struct fleet_jobs *fleet_jobs, struct reporter *reporter, struct error *error)
{
    struct buffer text = {0};
    size_t all = fleet_jobs->jobs.count;
    buffer_format(&text, "left out %zu of %zu job step%s", all - fleet_jobs->kept, all, text_plural(all));
    const char *joint = ": ";
    for (enum omission why = OMITTED_NOT + 1; why < OMISSION_COUNT; why++) {
        if (fleet_jobs->omitted[why].jobs > 0) {
            buffer_format(&text, "%s%zu %s", joint, fleet_jobs->omitted[why].jobs, omission_terms[why].text);
            if (fleet_jobs->omitted[why].energy_j > 0)
                buffer_format(&text, " (%s)", fleet_energy_phrase(fleet_jobs->omitted[why].energy_j).text);
            joint = "; ";
        }
    }
    const struct texts *needs = &fleet_jobs->settings.set->needs;
    for (size_t i = 0;
         i < needs->count && fleet_jobs->kept == 0 && fleet_jobs->omitted[OMITTED_UNMEASURED].jobs > 0; i++)
        buffer_format(&text, "%s%s", i == 0 ? "; a job needs " : " or ", needs->items[i]);
    if (fleet_jobs->kept > 0)
        reporter_say(reporter, REPORT_NOTE, "%s", text.data);
    else
        error_format(error, "there is no job to group%s%s", all > 0 ? "; " : "", all > 0 ? text.data : "");
    free(text.data);
    if (fleet_jobs->kept > 0)
        note_dropped_features(fleet_jobs, reporter);
    return fleet_jobs->kept > 0;
}

void fleet_note_doubts(const struct fleet *fleet, struct reporter *reporter)
{
    size_t implausible = fleet->unranked[UNRANKED_IMPLAUSIBLE];
    size_t far = fleet->unranked[UNRANKED_OTHER_POWER];
    size_t older = fleet->fleet_jobs->older_rows;
    if (implausible > 0)
        reporter_say(
            reporter, REPORT_WARNING,
            "implausible power or rates in %zu job%s: grouped, but not ranked, and no energy includes "
            "such a value (the limits are findings.sensor.highest in the configuration)",
            implausible, text_plural(implausible));
    if (far > 0)
        reporter_say(
            reporter, REPORT_WARNING,
            "a node power far from their cluster's in %zu job%s: not ranked, but their energy counts; if no "
            "node here draws so much, lower findings.sensor.highest",
            far, text_plural(far));
    if (older > 0)
        reporter_say(reporter, REPORT_NOTE,
                     "no energy_quality in %zu row%s, so a shared node may pass as measured there; to know, "
                     "summarise the records again",
                     older, text_plural(older));
    if (fleet->cluster_count == 0)
        reporter_say(reporter, REPORT_WARNING,
                     "the jobs do not part into groups of %zu or more, so none is ranked; lower "
                     "--min-cluster-size and --min-samples, or add jobs",
                     fleet->settings.hdbscan.min_cluster_size);
}
