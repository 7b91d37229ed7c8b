#include "replay/fleet/output/fleet_page.h"

#include "replay/fleet/output/fleet_json.h"
#include "replay/fleet/output/json_layout.h"

#include <math.h>

/* Enough that the page rounds a feature as the terminal does. Energies and ranks have all the JSON's digits.
 */
enum { FEATURE_DIGITS = 7 };

/* A value for each job. `stride` is the distance in bytes from one job's value to the next one's. */
static void put_column(struct json *json, const char *name, const struct fleet *fleet, const double *first,
                       size_t stride, int digits)
{
    json_open_array(json, name);
    for (size_t i = 0; i < fleet->job_count; i++)
        json_rounded(json, NULL, fabs(*(const double *)((const char *)first + i * stride)), digits);
    json_close(json);
}

static void put_features(struct json *json, const struct fleet *fleet)
{
    double *values = memory_zeroed(fleet->job_count, sizeof *values);
    open_list(json, "features");
    for (size_t i = 0; i < fleet->fleet_jobs->settings.set->features.count; i++) {
        const struct feature *feature = fleet_jobs_feature(fleet->fleet_jobs, i);
        if (!fleet->fleet_jobs->usable[i])
            continue;
        open_row(json);
        json_flag(json, "is_share", feature->is_share);
        json_text(json, "name", feature->name);
        json_text(json, "label", feature->label);
        json_text(json, "unit", feature->unit);
        for (size_t job = 0; job < fleet->job_count; job++)
            values[job] = fleet->jobs[job].values[i];
        put_column(json, "values", fleet, values, sizeof *values, FEATURE_DIGITS);
        json_close(json);
    }
    json_close(json);
    free(values);
}

static void put_outcomes(struct json *json, const struct fleet *fleet)
{
    open_list(json, "parts");
    for (size_t i = 0; i < PART_COUNT; i++) {
        open_row(json);
        json_text(json, "label", i == PART_REST ? "Rest of the node" : key_table[part_keys[i]].label);
        put_column(json, "values", fleet, &fleet->jobs->part_energy_j[i], sizeof *fleet->jobs, SHARE_DIGITS);
        json_close(json);
    }
    json_close(json);
    open_list(json, "measures");
    for (size_t i = 0; i < MEASURE_COUNT; i++) {
        open_row(json);
        json_text(json, "name", measure_terms[i].code);
        json_text(json, "label", measure_terms[i].text);
        json_close(json);
    }
    json_close(json);
    const struct placement *first = fleet->placements;
    bool by_io = fleet->fleet_jobs->settings.measures.by_io;
    put_column(json, "energy_j", fleet, &fleet->jobs->energy_j, sizeof *fleet->jobs, FIGURE_DIGITS);
    put_column(json, "efficiency", fleet, &first->efficiency, sizeof *first, FIGURE_DIGITS);
    put_column(json, "percentile", fleet, &first->percentile, sizeof *first, FIGURE_DIGITS);
    put_column(json, "saving", fleet, by_io ? &first->saving_s : &first->saving_j, sizeof *first,
               FIGURE_DIGITS);
}

/* For each job its shares of reads and of writes by size, or none. */
static void put_access_shares(struct json *json, const struct fleet *fleet)
{
    open_list(json, "access_shares");
    for (size_t i = 0; i < fleet->job_count && fleet->fleet_jobs->settings.measures.by_io; i++) {
        json_open_array(json, NULL);
        for (size_t bin = 0; bin < ACCESS_BINS && fleet->jobs[i].access_shares; bin++)
            json_rounded(json, NULL, fleet->jobs[i].access_shares[bin], SHARE_DIGITS);
        json_close(json);
    }
    json_close(json);
}

static void put_tree(struct json *json, const struct fleet *fleet)
{
    open_list(json, "branches");
    for (size_t i = 0; i < fleet->tree.branches.count; i++) {
        const struct branch *branch = &fleet->tree.branches.items[i];
        open_row(json);
        json_flag(json, "selected", branch->selected);
        put_figure(json, "parent", branch->parent);
        put_figure(json, "cluster", branch->cluster);
        put_figure(json, "size", branch->size);
        put_figure(json, "death", branch->death);
        json_text(json, "description", fleet->branch_descriptions.items[i]);
        json_close(json);
    }
    json_close(json);
}

/* An array for each job, whose items web/fleet/model.js names, and the period of all jobs. */
static void put_labels(struct json *json, const struct fleet *fleet)
{
    double first_s = NAN;
    double last_s = NAN;
    open_list(json, "jobs");
    for (size_t i = 0; i < fleet->job_count; i++) {
        const struct fleet_job *job = &fleet->jobs[i];
        json_open_array(json, NULL);
        json_text(json, NULL, fleet_job_name(job).text);
        json_text(json, NULL, job->user);
        json_text(json, NULL, job->name);
        json_integer(json, NULL, fleet->tree.homes[i]);
        json_integer(json, NULL, fleet->placements[i].cluster);
        json_text(json, NULL, isnan(job->energy_j) ? "" : energy_quality_name(job->quality));
        json_text(json, NULL,
                  fleet->placements[i].rank > 0 ? "" : unranked_terms[fleet->placements[i].unranked].code);
        json_text(json, NULL, job->flaw ? job->flaw : "");
        json_close(json);
        first_s = fmin(first_s, job->start_s);
        last_s = fmax(last_s, job->end_s);
    }
    json_close(json);
    put_figure(json, "start_time", first_s);
    put_figure(json, "end_time", last_s);
}

char *fleet_page_data(const struct fleet_report *report)
{
    struct buffer text = {0};
    struct json json = {.text = &text};
    fleet_put_head(&json, report);
    json_text(&json, "title", report->title);
    put_tree(&json, report->fleet);
    put_labels(&json, report->fleet);
    put_features(&json, report->fleet);
    put_outcomes(&json, report->fleet);
    put_access_shares(&json, report->fleet);
    json_close(&json);
    return buffer_take(&text);
}
