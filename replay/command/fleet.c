#include "replay/command/commands.h"

#include "replay/command/fleet_input.h"
#include "replay/fleet/input/feature_config.h"
#include "replay/fleet/output/fleet_output.h"
#include "replay/output/page.h"

#include <math.h>
#include <string.h>

static const char default_page[] = "earviz-fleet.html";

static double setting(const struct session *session, const char *path)
{
    return config_item(&session->config, path)->valuedouble;
}

static struct fleet_jobs_settings
fleet_jobs_settings(const struct session *session, const struct feature_set *set, const struct facts *limits)
{
    const struct options *options = session->options;
    bool has_period = options->start_time.kind != MOMENT_UNSET;
    return (struct fleet_jobs_settings){
        .set = set,
        .users = &options->users,
        .name_patterns = &options->names,
        .limits = limits,
        .min_nodes = options->min_nodes,
        .max_nodes = options->max_nodes,
        .after_s = has_period ? (double)options->start_time.ms / 1000 : -INFINITY,
        .until_s = has_period ? (double)options->end_time.ms / 1000 : INFINITY,
        .min_duration_s = setting(session, "fleet.min_duration_s"),
        .min_node_power_w = setting(session, "fleet.min_node_power_w"),
        .max_lacking_share = setting(session, "fleet.max_lacking_share"),
    };
}

static size_t bounded_count(double count, size_t least)
{
    return (size_t)fmin(fmax(ceil(count), (double)least), DATASET_MAX_LANES);
}

static struct fleet_settings fleet_settings(const struct session *session, size_t jobs)
{
    const struct options *options = session->options;
    double share = fmin(setting(session, "fleet.min_cluster_share"), 1);
    double size = fmax(setting(session, "fleet.min_cluster_size"), share * (double)jobs);
    size_t samples =
        options->min_samples ? options->min_samples : bounded_count(setting(session, "fleet.min_samples"), 1);
    return (struct fleet_settings){
        .hdbscan = {.min_samples = MIN_OF(samples, jobs),
                    .min_cluster_size =
                        options->min_cluster_size ? options->min_cluster_size : bounded_count(size, 2),
                    .threads = options->threads},
        .display_share = share,
    };
}

/* False if no job is left. */
static bool tell_omissions(const struct fleet_jobs *fleet_jobs, struct reporter *reporter,
                           struct error *error)
{
    struct buffer text = {0};
    size_t all = fleet_jobs->jobs.count;
    buffer_format(&text, "left out %zu of %zu job step%s", all - fleet_jobs->kept, all, text_plural(all));
    const char *joint = ": ";
    for (enum omission why = OMITTED_NOT + 1; why < OMISSION_COUNT; why++) {
        if (fleet_jobs->omitted[why] > 0) {
            buffer_format(&text, "%s%zu %s", joint, fleet_jobs->omitted[why], omission_terms[why].text);
            joint = "; ";
        }
    }
    const struct texts *needs = &fleet_jobs->settings.set->needs;
    for (size_t i = 0;
         i < needs->count && fleet_jobs->kept == 0 && fleet_jobs->omitted[OMITTED_UNMEASURED] > 0; i++)
        buffer_format(&text, "%s%s", i == 0 ? "; a job needs " : " or ", needs->items[i]);
    if (fleet_jobs->kept > 0)
        reporter_say(reporter, REPORT_NOTE, "%s", text.data);
    else
        error_format(error, "there is no job to group%s%s", all > 0 ? "; " : "", all > 0 ? text.data : "");
    free(text.data);
    return fleet_jobs->kept > 0;
}

static void tell_dropped_features(const struct fleet_jobs *fleet_jobs, struct reporter *reporter)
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

static void tell_doubts(const struct fleet *fleet, struct reporter *reporter)
{
    size_t implausible = fleet->total.implausible;
    if (implausible > 0)
        reporter_say(
            reporter, REPORT_WARNING,
            "implausible power or rates in %zu job%s: grouped, but kept out of energies and rankings "
            "(the limits are fleet.max_plausible in the configuration)",
            implausible, text_plural(implausible));
    if (fleet->cluster_count == 0)
        reporter_say(reporter, REPORT_WARNING,
                     "the jobs do not part into groups of %zu or more, so none is ranked; lower "
                     "--min-cluster-size and --min-samples, or add jobs",
                     fleet->settings.hdbscan.min_cluster_size);
}

static bool mark_job(struct fleet_report *report, const struct job_spec *spec, struct error *error)
{
    const struct fleet_jobs *fleet_jobs = report->fleet->fleet_jobs;
    size_t before = report->marks.count;
    enum omission why = OMITTED_NOT;
    for (size_t i = 0; i < fleet_jobs->jobs.count; i++) {
        if (!fleet_job_matches(&fleet_jobs->jobs.items[i], spec))
            continue;
        if (i < fleet_jobs->kept)
            job_comparison_compute(ARRAY_PUSH(&report->marks), report->fleet, i);
        else if (why <= OMITTED_REPEAT)
            why = fleet_jobs->jobs.items[i].omission;
    }
    if (report->marks.count > before)
        return true;
    return why == OMITTED_NOT ? error_set(error, "job %s is not in this fleet", job_spec_name(spec).text)
                              : error_set(error, "job %s was left out of the fleet, with the jobs %s",
                                          job_spec_name(spec).text, omission_terms[why].text);
}

static bool mark_jobs(struct fleet_report *report, const struct selection *selection, struct error *error)
{
    for (size_t i = 0; i < selection->jobs.count; i++) {
        struct job_spec spec = selection_job(selection, i);
        if (!mark_job(report, &spec, error))
            return false;
    }
    return true;
}

/* NULL where there is to be none. */
struct destinations {
    const char *page, *json, *text;
};

static struct destinations choose_destinations(const struct options *options, const char *output)
{
    if (output && text_ends_with(output, ".json"))
        return (struct destinations){.json = output, .text = options->json ? NULL : "-"};
    if (!options->json)
        return (struct destinations){.page = output ? output : default_page,
                                     .text = output && strcmp(output, "-") == 0 ? NULL : "-"};
    if (output && (text_ends_with(output, ".html") || text_ends_with(output, ".htm")))
        return (struct destinations){.page = output, .json = "-"};
    return (struct destinations){.json = output ? output : "-"};
}

static bool write_page(struct session *session, const struct fleet_report *report, const char *path,
                       struct error *error)
{
    char *data = fleet_page_data(report);
    struct page page = {.name = "fleet", .title = report->title, .library = PAGE_D3, .json = data};
    struct buffer html = {0};
    bool done = page_compose(&page, &html, error) &&
                staging_write(session->staging, path, html.data, html.size, error);
    free(html.data);
    free(data);
    return done;
}

static bool write_stream(struct session *session, const struct fleet_report *report, const char *path,
                         void (*write)(const struct fleet_report *report, FILE *stream), struct error *error)
{
    FILE *stream = staging_open(session->staging, path, error);
    if (stream)
        write(report, stream);
    return stream && staging_close(session->staging, stream, error);
}

static bool present(struct session *session, const struct fleet *fleet, struct error *error)
{
    const struct options *options = session->options;
    char *output = options->output
                       ? destination_file(options->output, options->json ? "earviz-fleet.json" : default_page)
                       : NULL;
    struct destinations to = choose_destinations(options, output);
    char *title = text_printable(options->title ? options->title : "The fleet", false);
    struct fleet_report report = {.fleet = fleet, .title = title};
    bool done = mark_jobs(&report, &options->selection, error) &&
                (!to.page || write_page(session, &report, to.page, error)) &&
                (!to.json || write_stream(session, &report, to.json, fleet_write_json, error)) &&
                (!to.text || write_stream(session, &report, to.text, fleet_write_text, error));
    for (size_t i = 0; i < report.marks.count; i++)
        job_comparison_destroy(&report.marks.items[i]);
    free(report.marks.items);
    free(title);
    free(output);
    return done;
}

static bool analyse(struct session *session, struct fleet_jobs *fleet_jobs, struct error *error)
{
    fleet_jobs_finish(fleet_jobs);
    if (!tell_omissions(fleet_jobs, session->reporter, error))
        return false;
    tell_dropped_features(fleet_jobs, session->reporter);
    if (session->options->anonymize)
        fleet_jobs_anonymize(fleet_jobs);
    struct fleet_settings settings = fleet_settings(session, fleet_jobs->kept);
    struct fleet fleet;
    if (!fleet_compute(&fleet, fleet_jobs, &settings))
        return error_set(
            error,
            "the jobs have none of the features of the set '%s'; --format summary --json shows their keys",
            fleet_jobs->settings.set->name);
    tell_doubts(&fleet, session->reporter);
    bool done = present(session, &fleet, error);
    fleet_destroy(&fleet);
    return done;
}

static bool check_options(const struct options *options, struct error *error)
{
    const struct selection *selection = &options->selection;
    if (selection->nodes.count > 0 || selection->has_app || selection_has_window(selection))
        return error_usage(
            error, "a fleet compares whole job steps, so --nodes, --app-id, --from and --to do not "
                   "apply; use --start-time and --end-time, --user, --name, --min-nodes or --max-nodes");
    if (selection->has_step && selection->jobs.count == 0)
        return error_usage(error, "in a fleet, -s only says which step of -j to mark");
    return !choose_destinations(options, options->output).page || page_available(PAGE_D3, error);
}

bool command_fleet(struct session *session, struct error *error)
{
    struct feature_set set = {0};
    struct facts limits = {0};
    config_flatten(&session->config, "fleet.max_plausible", &limits);
    struct fleet_jobs fleet_jobs = {.settings = fleet_jobs_settings(session, &set, &limits)};
    bool done = check_options(session->options, error) &&
                fleet_read_features(&session->config, session->options->features, &set, error) &&
                fleet_gather(session, &fleet_jobs, error) && analyse(session, &fleet_jobs, error);
    fleet_jobs_destroy(&fleet_jobs);
    facts_destroy(&limits);
    feature_set_destroy(&set);
    return done;
}
