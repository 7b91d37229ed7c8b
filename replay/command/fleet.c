#include "replay/command/commands.h"

#include "replay/fleet/input/fleet_config.h"
#include "replay/fleet/input/fleet_input.h"
#include "replay/fleet/output/fleet_json.h"
#include "replay/fleet/output/fleet_notes.h"
#include "replay/fleet/output/fleet_page.h"
#include "replay/fleet/output/fleet_text.h"
#include "replay/output/page.h"

#include <math.h>

static const char default_page[] = "earviz-fleet.html";

static struct fleet_jobs_settings fleet_jobs_settings(const struct session *session,
                                                      const struct feature_set *set,
                                                      const struct plausibility *plausibility)
{
    const struct options *options = session->options;
    const cJSON *section = config_item(&session->config, "fleet");
    bool has_period = options->start_time.kind != MOMENT_UNSET;
    return (struct fleet_jobs_settings){
        .set = set,
        .users = &options->users,
        .name_patterns = &options->names,
        .plausibility = plausibility,
        .measures = {.by_io = feature_set_is_of_io(set),
                     .min_gflops = fleet_config_number(section, "min_gflops"),
                     .min_gpu_util = fleet_config_number(section, "min_gpu_util"),
                     .min_io_bytes = fleet_config_number(section, "min_io_mib") * 0x1p20},
        .min_nodes = options->min_nodes,
        .max_nodes = options->max_nodes,
        .after_s = has_period ? (double)options->start_time.ms / 1000 : -INFINITY,
        .until_s = has_period ? (double)options->end_time.ms / 1000 : INFINITY,
        .min_duration_s = fleet_config_number(section, "min_duration_s"),
        .max_lacking_share = fleet_config_number(section, "max_lacking_share"),
    };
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
    if (fleet_all_energy_j(fleet) > 0)
        carbon_add_figures(&session->factors, fleet_all_energy_j(fleet), &report.carbon);
    bool done = fleet_report_compare(&report, &options->selection, error) &&
                (!to.page || write_page(session, &report, to.page, error)) &&
                (!to.json || write_stream(session, &report, to.json, fleet_write_json, error)) &&
                (!to.text || write_stream(session, &report, to.text, fleet_write_text, error));
    for (size_t i = 0; i < report.unmarked.count && done; i++)
        reporter_say(session->reporter, REPORT_WARNING, "%s", report.unmarked.items[i]);
    fleet_report_destroy(&report);
    free(title);
    free(output);
    return done;
}

static bool analyse(struct session *session, struct fleet_jobs *fleet_jobs, struct error *error)
{
    fleet_jobs_finish(fleet_jobs);
    if (!fleet_note_omissions(fleet_jobs, session->reporter, error))
        return false;
    if (session->options->anonymize)
        fleet_jobs_anonymize(fleet_jobs);
    const struct options *options = session->options;
    struct hdbscan_settings asked = {.min_samples = options->min_samples,
                                     .min_cluster_size = options->min_cluster_size,
                                     .threads = options->threads};
    const cJSON *section = config_item(&session->config, "fleet");
    struct fleet_settings settings = fleet_config_settings(section, asked, fleet_jobs->kept);
    settings.alike_distance = fleet_config_number(section, "alike_distance");
    struct fleet fleet;
    if (!fleet_compute(&fleet, fleet_jobs, &settings))
        return error_set(
            error,
            "the jobs have none of the features of the set '%s'; --format summary --json shows their keys",
            fleet_jobs->settings.set->name);
    fleet_note_doubts(&fleet, session->reporter);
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

static bool gather_and_analyse(struct session *session, const struct feature_set *set, struct error *error)
{
    struct summary_settings settings = session_summary_settings(session);
    struct facts site_limits = {0};
    config_flatten(&session->config, "fleet.max_plausible", &site_limits);
    struct plausibility plausibility;
    plausibility_open(&plausibility, settings.thresholds, &site_limits,
                      fleet_config_number(config_item(&session->config, "fleet"), "min_node_power_w"));
    facts_destroy(&site_limits);
    struct fleet_jobs fleet_jobs = {.settings = fleet_jobs_settings(session, set, &plausibility)};
    bool done =
        fleet_gather(&fleet_jobs, &session->sources, &session->options->selection, &settings, error) &&
        analyse(session, &fleet_jobs, error);
    fleet_jobs_destroy(&fleet_jobs);
    free(plausibility.limits.items);
    return done;
}

bool command_fleet(struct session *session, struct error *error)
{
    struct feature_set set = {0};
    bool done = check_options(session->options, error) &&
                fleet_config_features(config_item(&session->config, "fleet"), session->config.path,
                                      session->options->features, &set, error) &&
                gather_and_analyse(session, &set, error);
    feature_set_destroy(&set);
    return done;
}
