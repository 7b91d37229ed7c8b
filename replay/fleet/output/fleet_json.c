#include "replay/fleet/output/fleet_output.h"

#include "replay/base/json.h"

#include <inttypes.h>
#include <math.h>

enum { FLUSH_BYTES = 1 << 16 };

static const char *comma(size_t index)
{
    return index > 0 ? ", " : "";
}

/* Starts the `index`th element of an array that has one to a line. */
static void put_line(struct buffer *json, size_t index, const char *start)
{
    buffer_format(json, "%s\n  %s", index > 0 ? "," : "", start);
}

/* A fixed number of digits is much quicker than the shortest exact form. Nine hold a coordinate exactly. */
static void put_number(struct buffer *json, double number, int digits)
{
    if (isfinite(number))
        buffer_format(json, "%.*g", digits, number);
    else
        buffer_put(json, "null");
}

static void put_figure(struct buffer *json, const char *key, double number)
{
    buffer_format(json, ", \"%s\": ", key);
    put_number(json, number, 12);
}

static void put_word(struct buffer *json, const char *key, const char *text)
{
    buffer_format(json, ", \"%s\": ", key);
    if (text)
        json_put_text(json, text);
    else
        buffer_put(json, "null");
}

static void put_texts(struct buffer *json, const char *key, const struct texts *texts)
{
    buffer_format(json, ", \"%s\": [", key);
    for (size_t i = 0; i < texts->count; i++) {
        buffer_put(json, comma(i));
        json_put_text(json, texts->items[i]);
    }
    buffer_put(json, "]");
}

static void put_identity(struct buffer *json, const struct fleet_job *job)
{
    buffer_format(json, "\"job_id\": %" PRIu64 ", \"step_id\": %" PRIu32, job->id, job->step);
}

static void put_sums(struct buffer *json, const struct fleet_sums *sums)
{
    buffer_format(json, "\"job_count\": %zu, \"ranked_count\": %zu, \"implausible_count\": %zu", sums->jobs,
                  sums->ranked, sums->implausible);
    put_figure(json, "energy_j", sums->energy_j);
    put_figure(json, "ranked_energy_j", sums->ranked_energy_j);
    put_figure(json, "saving_j", sums->saving_j);
}

static void put_feature_names(struct buffer *json, const struct fleet *fleet, const char *key, bool usable)
{
    struct texts names = {0};
    for (size_t i = 0; i < fleet->fleet_jobs->settings.set->features.count; i++)
        if (fleet->fleet_jobs->usable[i] == usable && !fleet_feature(fleet, i)->shown_only)
            texts_add(&names, fleet_feature(fleet, i)->name);
    put_texts(json, key, &names);
    texts_destroy(&names);
}

static void put_method(struct buffer *json, const struct fleet *fleet)
{
    buffer_format(json, "\"min_samples\": %zu, \"min_cluster_size\": %zu",
                  fleet->settings.hdbscan.min_samples, fleet->settings.hdbscan.min_cluster_size);
    put_word(json, "feature_set", fleet->fleet_jobs->settings.set->name);
    put_feature_names(json, fleet, "feature_names", true);
    put_feature_names(json, fleet, "dropped_features", false);
    buffer_put(json, ",\n\"left_out\": [");
    size_t count = 0;
    for (enum omission why = OMITTED_NOT + 1; why < OMISSION_COUNT; why++) {
        if (fleet->fleet_jobs->omitted[why] == 0)
            continue;
        put_line(json, count++, "{");
        buffer_format(json, "\"job_count\": %zu", fleet->fleet_jobs->omitted[why]);
        put_word(json, "code", omission_terms[why].code);
        put_word(json, "text", omission_terms[why].text);
        buffer_put(json, "}");
    }
    buffer_put(json, "],\n\"total\": {");
    put_sums(json, &fleet->total);
    buffer_put(json, "}");
}

static void put_rankings(struct buffer *json, const struct fleet *fleet)
{
    buffer_put(json, ",\n\"clusters\": [");
    for (size_t i = 0; i < fleet->cluster_count; i++) {
        const struct cluster *cluster = fleet->cluster_ranking[i];
        put_line(json, i, "{");
        buffer_format(json, "\"rank\": %zu, \"cluster\": %d, ", i + 1, cluster->id);
        put_sums(json, &cluster->sums);
        put_figure(json, "median_efficiency", cluster->median_efficiency);
        put_word(json, "efficiency_unit", efficiency_terms[cluster->efficiency_kind].text);
        put_word(json, "description", cluster->description);
        buffer_put(json, "}");
    }
    buffer_put(json, "],\n\"users\": [");
    for (size_t i = 0; i < fleet->users.count; i++) {
        put_line(json, i, "{");
        buffer_format(json, "\"rank\": %zu, ", i + 1);
        put_sums(json, &fleet->users.items[i].sums);
        put_word(json, "user", fleet->users.items[i].name);
        buffer_put(json, "}");
    }
    buffer_put(json, "]");
}

/* `index` is the job's place in "jobs". */
static void put_mark(struct buffer *json, const struct fleet *fleet, const struct job_comparison *mark)
{
    struct texts sentences = {0};
    fleet_tell_mark(fleet, mark, &sentences);
    put_identity(json, &fleet->jobs[mark->job]);
    put_figure(json, "index", mark->job);
    put_figure(json, "cluster", fleet->placements[mark->job].cluster);
    put_figure(json, "percentile", fleet->placements[mark->job].percentile);
    put_texts(json, "text", &sentences);
    put_texts(json, "differences", &mark->differences);
    texts_destroy(&sentences);
    buffer_put(json, ", \"nearest\": [");
    for (size_t i = 0; i < mark->nearest_count; i++) {
        buffer_format(json, "%s{", comma(i));
        put_identity(json, &fleet->jobs[mark->nearest[i].job]);
        put_figure(json, "index", mark->nearest[i].job);
        put_figure(json, "distance", mark->nearest[i].distance);
        buffer_put(json, "}");
    }
    buffer_put(json, "]}");
}

/* All but the jobs, in an object that stays open. */
static void put_head(struct buffer *json, const struct fleet_report *report)
{
    buffer_put(json, "{");
    put_method(json, report->fleet);
    put_rankings(json, report->fleet);
    buffer_put(json, ",\n\"marked\": [");
    for (size_t i = 0; i < report->marks.count; i++) {
        put_line(json, i, "{");
        put_mark(json, report->fleet, &report->marks.items[i]);
    }
    buffer_put(json, "]");
}

static void put_job(struct buffer *json, const struct fleet *fleet, size_t index)
{
    const struct fleet_job *job = &fleet->jobs[index];
    const struct placement *placement = &fleet->placements[index];
    put_identity(json, job);
    put_word(json, "user", job->user);
    put_word(json, "account", job->account);
    put_word(json, "job_name", job->name);
    buffer_put(json, ", \"features\": [");
    for (size_t axis = 0; axis < fleet->axes.count; axis++) {
        buffer_put(json, comma(axis));
        put_number(json, fleet->coordinates[index * fleet->axes.count + axis], 9);
    }
    buffer_format(json, "], \"cluster\": %d", placement->cluster);
    put_figure(json, "energy_j", job->energy_j);
    put_figure(json, "efficiency", placement->efficiency);
    put_figure(json, "rank", placement->rank > 0 ? (double)placement->rank : NAN);
    put_figure(json, "percentile", placement->percentile);
    put_figure(json, "saving_j", placement->saving_j);
    put_word(json, "implausible", job->implausible);
    buffer_put(json, "}");
}

void fleet_write_json(const struct fleet_report *report, FILE *stream)
{
    struct buffer json = {0};
    put_head(&json, report);
    buffer_put(&json, ",\n\"jobs\": [");
    for (size_t i = 0; i < report->fleet->job_count; i++) {
        put_line(&json, i, "{");
        put_job(&json, report->fleet, i);
        if (json.size > FLUSH_BYTES) {
            fwrite(json.data, 1, json.size, stream);
            json.size = 0;
        }
    }
    buffer_put(&json, "]}\n");
    fwrite(json.data, 1, json.size, stream);
    free(json.data);
}

/* The first of the values, and the bytes from one job's to the next. */
static void put_column(struct buffer *json, const struct fleet *fleet, const double *first, size_t stride)
{
    buffer_put(json, "[");
    for (size_t i = 0; i < fleet->job_count; i++) {
        buffer_put(json, i > 0 ? "," : "");
        put_number(json, fabs(*(const double *)((const char *)first + i * stride)), 4);
    }
    buffer_put(json, "]");
}

static void put_features(struct buffer *json, const struct fleet *fleet)
{
    double *values = memory_zeroed(fleet->job_count, sizeof *values);
    size_t count = 0;
    buffer_put(json, ",\n\"features\": [");
    for (size_t i = 0; i < fleet->fleet_jobs->settings.set->features.count; i++) {
        const struct feature *feature = fleet_feature(fleet, i);
        if (!fleet->fleet_jobs->usable[i])
            continue;
        put_line(json, count++, feature->is_share ? "{\"is_share\": true" : "{\"is_share\": false");
        put_word(json, "name", feature->name);
        put_word(json, "label", feature->label);
        put_word(json, "unit", feature->unit);
        for (size_t job = 0; job < fleet->job_count; job++)
            values[job] = fleet->jobs[job].values[i];
        buffer_put(json, ", \"values\": ");
        put_column(json, fleet, values, sizeof *values);
        buffer_put(json, "}");
    }
    buffer_put(json, "]");
    free(values);
}

/* A column for each term, from an array that every job has. */
static void put_term_columns(struct buffer *json, const struct fleet *fleet, const char *key,
                             const struct term *terms, size_t count, const double *first)
{
    buffer_format(json, ",\n\"%s\": [", key);
    for (size_t i = 0; i < count; i++) {
        put_line(json, i, "{\"values\": ");
        put_column(json, fleet, first + i, sizeof *fleet->jobs);
        put_word(json, "name", terms[i].code);
        put_word(json, "label", terms[i].text);
        buffer_put(json, "}");
    }
    buffer_put(json, "]");
}

static void put_tree(struct buffer *json, const struct fleet *fleet)
{
    buffer_put(json, ",\n\"branches\": [");
    for (size_t i = 0; i < fleet->tree.branches.count; i++) {
        const struct branch *branch = &fleet->tree.branches.items[i];
        put_line(json, i, branch->selected ? "{\"selected\": true" : "{\"selected\": false");
        put_figure(json, "parent", branch->parent);
        put_figure(json, "cluster", branch->cluster);
        put_figure(json, "size", branch->size);
        put_figure(json, "death", branch->death);
        put_word(json, "description", fleet->branch_descriptions.items[i]);
        buffer_put(json, "}");
    }
    buffer_put(json, "]");
}

/* Each job's name, user, job name, home branch, cluster, yardstick and flaw. */
static void put_labels(struct buffer *json, const struct fleet *fleet)
{
    double first_s = NAN;
    double last_s = NAN;
    buffer_put(json, ",\n\"jobs\": [");
    for (size_t i = 0; i < fleet->job_count; i++) {
        const struct fleet_job *job = &fleet->jobs[i];
        buffer_format(json, "%s[\"%s\",", i > 0 ? "," : "", fleet_job_name(job).text);
        json_put_text(json, job->user);
        buffer_put(json, ",");
        json_put_text(json, job->name);
        buffer_format(json, ",%" PRIu32 ",%d,%d,", fleet->tree.homes[i], fleet->placements[i].cluster,
                      (int)fleet_efficiency_kind(fleet, i));
        json_put_text(json, job->flaw ? job->flaw : "");
        buffer_put(json, "]");
        first_s = fmin(first_s, job->start_s);
        last_s = fmax(last_s, job->end_s);
    }
    buffer_put(json, "]");
    put_figure(json, "start_time", first_s);
    put_figure(json, "end_time", last_s);
}

char *fleet_page_data(const struct fleet_report *report)
{
    const struct fleet *fleet = report->fleet;
    struct buffer json = {0};
    put_head(&json, report);
    put_word(&json, "title", report->title);
    put_tree(&json, fleet);
    put_labels(&json, fleet);
    put_features(&json, fleet);
    put_term_columns(&json, fleet, "parts", part_terms, PART_COUNT, fleet->jobs->part_energy_j);
    put_term_columns(&json, fleet, "yardsticks", efficiency_terms, EFFICIENCY_KIND_COUNT,
                     fleet->jobs->efficiencies);
    buffer_put(&json, ",\n\"energy_j\": ");
    put_column(&json, fleet, &fleet->jobs->energy_j, sizeof *fleet->jobs);
    buffer_put(&json, ",\n\"percentile\": ");
    put_column(&json, fleet, &fleet->placements->percentile, sizeof *fleet->placements);
    buffer_put(&json, ",\n\"saving_j\": ");
    put_column(&json, fleet, &fleet->placements->saving_j, sizeof *fleet->placements);
    buffer_put(&json, "}");
    return buffer_take(&json);
}
