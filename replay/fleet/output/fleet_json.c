#include "replay/fleet/output/fleet_json.h"

#include "replay/fleet/output/fleet_text.h"

#include <inttypes.h>
#include <math.h>

/* Nine digits hold a coordinate exactly, and four are enough for the page to draw. */
enum { FIGURE_DIGITS = 12, COORDINATE_DIGITS = 9, PAGE_DIGITS = 4 };

/* An array on a new line. Its objects, which open_row starts, get a line each. */
static void open_list(struct json *json, const char *name)
{
    json_break(json, "\n");
    json_open_array(json, name);
}

static void open_row(struct json *json)
{
    json_break(json, "\n  ");
    json_open_object(json, NULL);
}

static void put_figure(struct json *json, const char *name, double number)
{
    json_rounded(json, name, number, FIGURE_DIGITS);
}

static void put_texts(struct json *json, const char *name, const struct texts *texts)
{
    json_open_array(json, name);
    for (size_t i = 0; i < texts->count; i++)
        json_text(json, NULL, texts->items[i]);
    json_close(json);
}

static void put_identity(struct json *json, const struct fleet_job *job)
{
    char id[24];
    snprintf(id, sizeof id, "%" PRIu64, job->id);
    json_raw(json, "job_id", id);
    json_integer(json, "step_id", job->step);
}

static void put_sums(struct json *json, const struct fleet_sums *sums)
{
    json_integer(json, "job_count", (int64_t)sums->jobs);
    json_integer(json, "ranked_count", (int64_t)sums->ranked);
    json_integer(json, "implausible_count", (int64_t)sums->implausible);
    put_figure(json, "energy_j", sums->energy_j);
    put_figure(json, "ranked_energy_j", sums->ranked_energy_j);
    put_figure(json, "saving_j", sums->saving_j);
}

static void put_feature_names(struct json *json, const struct fleet *fleet, const char *name, bool usable)
{
    json_open_array(json, name);
    for (size_t i = 0; i < fleet->fleet_jobs->settings.set->features.count; i++)
        if (fleet->fleet_jobs->usable[i] == usable && !fleet_jobs_feature(fleet->fleet_jobs, i)->shown_only)
            json_text(json, NULL, fleet_jobs_feature(fleet->fleet_jobs, i)->name);
    json_close(json);
}

static void put_method(struct json *json, const struct fleet *fleet)
{
    json_integer(json, "min_samples", (int64_t)fleet->settings.hdbscan.min_samples);
    json_integer(json, "min_cluster_size", (int64_t)fleet->settings.hdbscan.min_cluster_size);
    json_text(json, "feature_set", fleet->fleet_jobs->settings.set->name);
    put_feature_names(json, fleet, "feature_names", true);
    put_feature_names(json, fleet, "dropped_features", false);
    open_list(json, "left_out");
    for (enum omission why = OMITTED_NOT + 1; why < OMISSION_COUNT; why++) {
        if (fleet->fleet_jobs->omitted[why] == 0)
            continue;
        open_row(json);
        json_integer(json, "job_count", (int64_t)fleet->fleet_jobs->omitted[why]);
        json_text(json, "code", omission_terms[why].code);
        json_text(json, "text", omission_terms[why].text);
        json_close(json);
    }
    json_close(json);
}

static void put_rankings(struct json *json, const struct fleet *fleet)
{
    json_break(json, "\n");
    json_open_object(json, "total");
    put_sums(json, &fleet->total);
    json_close(json);
    open_list(json, "clusters");
    for (size_t i = 0; i < fleet->cluster_count; i++) {
        const struct cluster *cluster = fleet->cluster_ranking[i];
        open_row(json);
        json_integer(json, "rank", (int64_t)i + 1);
        json_integer(json, "cluster", cluster->id);
        put_sums(json, &cluster->sums);
        put_figure(json, "median_efficiency", cluster->median_efficiency);
        json_text(json, "efficiency_unit", efficiency_terms[cluster->efficiency_kind].text);
        json_text(json, "description", cluster->description);
        json_close(json);
    }
    json_close(json);
    open_list(json, "users");
    for (size_t i = 0; i < fleet->users.count; i++) {
        open_row(json);
        json_integer(json, "rank", (int64_t)i + 1);
        put_sums(json, &fleet->users.items[i].sums);
        json_text(json, "user", fleet->users.items[i].name);
        json_close(json);
    }
    json_close(json);
}

/* `index` is the job's place in "jobs". */
static void put_comparison(struct json *json, const struct fleet *fleet,
                           const struct job_comparison *comparison)
{
    struct texts sentences = {0};
    fleet_describe_job(fleet, comparison, &sentences);
    open_row(json);
    put_identity(json, &fleet->jobs[comparison->job]);
    json_integer(json, "index", comparison->job);
    json_integer(json, "cluster", fleet->placements[comparison->job].cluster);
    put_figure(json, "percentile", fleet->placements[comparison->job].percentile);
    put_texts(json, "text", &sentences);
    put_texts(json, "differences", &comparison->differences);
    texts_destroy(&sentences);
    json_open_array(json, "nearest");
    for (size_t i = 0; i < comparison->nearest_count; i++) {
        json_open_object(json, NULL);
        put_identity(json, &fleet->jobs[comparison->nearest[i].job]);
        json_integer(json, "index", comparison->nearest[i].job);
        put_figure(json, "distance", comparison->nearest[i].distance);
        json_close(json);
    }
    json_close(json);
    json_close(json);
}

/* All but the jobs, in an object that stays open. */
static void put_head(struct json *json, const struct fleet_report *report)
{
    json_open_object(json, NULL);
    put_method(json, report->fleet);
    put_rankings(json, report->fleet);
    open_list(json, "marked");
    for (size_t i = 0; i < report->comparisons.count; i++)
        put_comparison(json, report->fleet, &report->comparisons.items[i]);
    json_close(json);
}

static void put_job(struct json *json, const struct fleet *fleet, size_t index)
{
    const struct fleet_job *job = &fleet->jobs[index];
    const struct placement *placement = &fleet->placements[index];
    open_row(json);
    put_identity(json, job);
    json_text(json, "user", job->user);
    json_text(json, "account", job->account);
    json_text(json, "job_name", job->name);
    json_open_array(json, "features");
    for (size_t axis = 0; axis < fleet->axes.count; axis++)
        json_rounded(json, NULL, fleet->coordinates[index * fleet->axes.count + axis], COORDINATE_DIGITS);
    json_close(json);
    json_integer(json, "cluster", placement->cluster);
    put_figure(json, "energy_j", job->energy_j);
    put_figure(json, "efficiency", placement->efficiency);
    put_figure(json, "rank", placement->rank > 0 ? (double)placement->rank : NAN);
    put_figure(json, "percentile", placement->percentile);
    put_figure(json, "saving_j", placement->saving_j);
    json_text(json, "implausible", job->implausible);
    json_close(json);
}

void fleet_write_json(const struct fleet_report *report, FILE *stream)
{
    struct buffer text = {0};
    struct json json = {.text = &text, .stream = stream, .spaced = true};
    put_head(&json, report);
    open_list(&json, "jobs");
    for (size_t i = 0; i < report->fleet->job_count; i++)
        put_job(&json, report->fleet, i);
    json_close(&json);
    json_close(&json);
    fputc('\n', stream);
    free(text.data);
}

/* A value for each job. `stride` is the distance in bytes from one job's value to the next one's. */
static void put_column(struct json *json, const char *name, const struct fleet *fleet, const double *first,
                       size_t stride)
{
    json_open_array(json, name);
    for (size_t i = 0; i < fleet->job_count; i++)
        json_rounded(json, NULL, fabs(*(const double *)((const char *)first + i * stride)), PAGE_DIGITS);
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
        put_column(json, "values", fleet, values, sizeof *values);
        json_close(json);
    }
    json_close(json);
    free(values);
}

/* `first` is a field of the first job. */
static void put_named_column(struct json *json, const struct fleet *fleet, const char *name,
                             const char *label, const double *first)
{
    open_row(json);
    put_column(json, "values", fleet, first, sizeof *fleet->jobs);
    json_text(json, "name", name);
    json_text(json, "label", label);
    json_close(json);
}

static void put_energies(struct json *json, const struct fleet *fleet)
{
    open_list(json, "parts");
    for (size_t i = 0; i < PART_COUNT; i++) {
        const struct key_info *key = &key_table[part_keys[i]];
        put_named_column(json, fleet, key->name, i == PART_REST ? "Rest of the node" : key->label,
                         &fleet->jobs->part_energy_j[i]);
    }
    json_close(json);
    open_list(json, "efficiencies");
    for (size_t i = 0; i < EFFICIENCY_KIND_COUNT; i++)
        put_named_column(json, fleet, efficiency_terms[i].code, efficiency_terms[i].text,
                         &fleet->jobs->efficiencies[i]);
    json_close(json);
    put_column(json, "energy_j", fleet, &fleet->jobs->energy_j, sizeof *fleet->jobs);
    put_column(json, "percentile", fleet, &fleet->placements->percentile, sizeof *fleet->placements);
    put_column(json, "saving_j", fleet, &fleet->placements->saving_j, sizeof *fleet->placements);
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
        json_integer(json, NULL, fleet_efficiency_kind(fleet, i));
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
    put_head(&json, report);
    json_text(&json, "title", report->title);
    put_tree(&json, report->fleet);
    put_labels(&json, report->fleet);
    put_features(&json, report->fleet);
    put_energies(&json, report->fleet);
    json_close(&json);
    return buffer_take(&text);
}
