#include "replay/fleet/output/fleet_json.h"

#include "replay/fleet/output/fleet_text.h"
#include "replay/fleet/output/json_layout.h"

#include <inttypes.h>
#include <math.h>

/* Nine digits hold a coordinate exactly. */
enum { COORDINATE_DIGITS = 9 };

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
    put_figure(json, "ranked_io_s", sums->ranked_io_s);
    put_figure(json, "saving_s", sums->saving_s);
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
    json_text(json, "ranked_by", fleet->fleet_jobs->settings.measures.by_io ? "io" : "energy");
    if (fleet->fleet_jobs->settings.measures.by_io) {
        json_open_array(json, "access_size_limits");
        for (size_t i = 0; i < ACCESS_RANGES; i++)
            json_text(json, NULL, access_bins[i].label);
        json_close(json);
    }
}

static void put_tally(struct json *json, const struct tally *tally)
{
    json_integer(json, "job_count", (int64_t)tally->jobs);
    put_figure(json, "energy_j", tally->energy_j);
}

static void put_tallies(struct json *json, const struct fleet *fleet)
{
    open_list(json, "left_out");
    for (enum omission why = OMITTED_NOT + 1; why < OMISSION_COUNT; why++) {
        if (fleet->fleet_jobs->omitted[why].jobs == 0)
            continue;
        open_row(json);
        put_tally(json, &fleet->fleet_jobs->omitted[why]);
        json_text(json, "code", omission_terms[why].code);
        json_text(json, "text", omission_terms[why].text);
        json_flag(json, "selected", is_selected(why));
        json_close(json);
    }
    json_close(json);
    open_list(json, "unranked");
    for (enum unranked why = UNRANKED_NOT + 1; why < UNRANKED_COUNT; why++) {
        if (fleet->unranked[why] == 0)
            continue;
        open_row(json);
        json_integer(json, "job_count", (int64_t)fleet->unranked[why]);
        json_text(json, "code", unranked_terms[why].code);
        json_text(json, "text", unranked_terms[why].many);
        json_close(json);
    }
    json_close(json);
    open_list(json, "qualities");
    for (int quality = 0; quality < QUALITY_COUNT; quality++) {
        if (fleet->fleet_jobs->qualities[quality].jobs == 0)
            continue;
        open_row(json);
        put_tally(json, &fleet->fleet_jobs->qualities[quality]);
        json_text(json, "energy_quality", energy_quality_name((enum energy_quality)quality));
        json_close(json);
    }
    json_close(json);
}

static void put_access_sizes(struct json *json, const struct fleet *fleet, const uint32_t *jobs, size_t count)
{
    double shares[ACCESS_BINS];
    if (!fleet->fleet_jobs->settings.measures.by_io || !fleet_access_shares(fleet, jobs, count, shares))
        return;
    json_open_object(json, "access_sizes");
    for (size_t first = 0; first < ACCESS_BINS; first += ACCESS_RANGES) {
        json_open_array(json, first == 0 ? "read" : "write");
        for (size_t i = 0; i < ACCESS_RANGES; i++)
            json_rounded(json, NULL, shares[first + i], SHARE_DIGITS);
        json_close(json);
    }
    json_close(json);
}

static void put_cluster(struct json *json, const struct fleet *fleet, const struct cluster *cluster)
{
    const struct ranking *ranking = &cluster->ranking;
    json_integer(json, "cluster", cluster->id);
    put_sums(json, &cluster->sums);
    put_figure(json, "median_efficiency", ranking->median);
    json_text(json, "efficiency_unit", measure_terms[ranking->measure].text);
    json_text(json, "energy_quality",
              ranking->measure < MEASURE_IO ? energy_quality_name(ranking->quality) : NULL);
    json_text(json, "unranked", unranked_terms[ranking->unranked].code);
    json_text(json, "description", cluster->description);
    put_access_sizes(json, fleet, cluster->members, cluster->sums.jobs);
}

static void put_rankings(struct json *json, const struct fleet *fleet)
{
    json_break(json, "\n");
    json_open_object(json, "total");
    put_sums(json, &fleet->total);
    const struct tally *left_out = &fleet->fleet_jobs->left_out;
    json_integer(json, "left_out_count", (int64_t)left_out->jobs);
    put_figure(json, "left_out_energy_j", left_out->energy_j);
    put_figure(json, "unmeasured_saving_j", fleet->unmeasured_saving_j);
    put_figure(json, "all_energy_j", fleet_all_energy_j(fleet));
    put_access_sizes(json, fleet, fleet->members, fleet->job_count);
    json_close(json);
    open_list(json, "clusters");
    for (size_t i = 0; i < fleet->cluster_count; i++) {
        open_row(json);
        json_integer(json, "rank", (int64_t)i + 1);
        put_cluster(json, fleet, fleet->cluster_ranking[i]);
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
        json_text(json, "text", fleet_efficiency_phrase(fleet, comparison->nearest[i].job).text);
        json_close(json);
    }
    json_close(json);
    json_close(json);
}

static void put_carbon(struct json *json, const struct facts *carbon)
{
    if (carbon->count == 0)
        return;
    json_open_object(json, "carbon");
    for (const struct fact *fact = carbon->items; fact < carbon->items + carbon->count; fact++)
        fact_write_json(json, fact->name, fact);
    json_close(json);
}

void fleet_put_head(struct json *json, const struct fleet_report *report)
{
    json_open_object(json, NULL);
    put_method(json, report->fleet);
    put_tallies(json, report->fleet);
    put_rankings(json, report->fleet);
    put_carbon(json, &report->carbon);
    put_texts(json, "unmarked", &report->unmarked);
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
    json_text(json, "energy_quality", isnan(job->energy_j) ? NULL : energy_quality_name(job->quality));
    put_figure(json, "efficiency", placement->efficiency);
    json_text(json, "efficiency_unit",
              placement->rank > 0 ? measure_terms[fleet_measure(fleet, index)].text : NULL);
    put_figure(json, "rank", placement->rank > 0 ? (double)placement->rank : NAN);
    put_figure(json, "percentile", placement->percentile);
    put_figure(json, "saving_j", placement->saving_j);
    put_figure(json, "saving_s", placement->saving_s);
    json_text(json, "unranked", unranked_terms[placement->unranked].code);
    json_text(json, "implausible", job->implausible);
    put_access_sizes(json, fleet, &(uint32_t){(uint32_t)index}, 1);
    json_close(json);
}

void fleet_write_json(const struct fleet_report *report, FILE *stream)
{
    struct buffer text = {0};
    struct json json = {.text = &text, .stream = stream, .spaced = true};
    fleet_put_head(&json, report);
    open_list(&json, "jobs");
    for (size_t i = 0; i < report->fleet->job_count; i++)
        put_job(&json, report->fleet, i);
    json_close(&json);
    json_close(&json);
    fputc('\n', stream);
    free(text.data);
}
