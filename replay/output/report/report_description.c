/* What the report page knows of a job besides its frames. web/report/types.d.ts names the members. */
#include "replay/output/report/report.h"

#include "common/version.h"
#include "replay/output/palette.h"
#include "replay/output/report/frame/power.h"
#include "replay/output/report/report_frame.h"
#include "replay/output/report/report_regions.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { PALETTE_COLOURS = 96, MOST_FINDINGS = 100, MOST_PLACES = 400 };

/* Places of neighbouring nodes are drawn as one if their times differ by less than this share of the job. */
static const double PLACE_TOLERANCE = 0.002;

static void put_span(struct json *json, int64_t from_ms, int64_t to_ms)
{
    json_integer(json, "from", from_ms);
    json_integer(json, "to", to_ms);
}

static void put_names(struct json *json, const struct grid_tracks *tracks)
{
    json_open_array(json, "nodes");
    for (size_t i = 0; i < tracks->job->group.node_count; i++)
        json_text(json, NULL, tracks->job->nodes[i]);
    json_close(json);
    json_open_array(json, "track_labels");
    for (size_t i = 0; i < tracks->count; i++)
        json_text(json, NULL, tracks->items[i].label);
    json_close(json);
    json_open_array(json, "track_nodes");
    for (size_t i = 0; i < tracks->count; i++)
        json_integer(json, NULL, (int64_t)tracks->items[i].node_index);
    json_close(json);
}

static void put_progress(struct json *json, const struct grid_tracks *tracks)
{
    const struct grid_track *end = tracks->items + tracks->count;
    json_open_array(json, "track_starts");
    for (const struct grid_track *track = tracks->items; track < end; track++)
        json_number(json, NULL, track->lane_count > 0 ? (double)track->lanes[0]->start_ms : NAN);
    json_close(json);
    json_open_array(json, "track_ends");
    for (const struct grid_track *track = tracks->items; track < end; track++)
        json_number(json, NULL,
                    track->lane_count > 0 ? (double)track->lanes[track->lane_count - 1]->end_ms : NAN);
    json_close(json);
    json_integer(json, "loop_count", (int64_t)tracks->job->group.loop_count);
}

static int compare_tracks(const void *a, const void *b)
{
    return COMPARE(*(const size_t *)a, *(const size_t *)b);
}

/* The first and last of each run of neighbouring tracks that show the step. */
static void put_step_tracks(struct json *json, const struct grid_tracks *tracks, const struct step *step)
{
    const struct track_place *places = tracks->places + (step->group.lanes - tracks->job->group.lanes);
    ARRAY(size_t) shown = {0};
    for (size_t i = 0; i < step->group.lane_count; i++)
        if (places[i].shown)
            *ARRAY_PUSH(&shown) = places[i].track;
    memory_sort(shown.items, shown.count, sizeof *shown.items, compare_tracks);
    for (size_t first = 0, last = 0; first < shown.count; first = ++last) {
        while (last + 1 < shown.count && shown.items[last + 1] <= shown.items[last] + 1)
            last++;
        json_numbers(json, NULL, (double[]){(double)shown.items[first], (double)shown.items[last]}, 2);
    }
    free(shown.items);
}

static void put_steps(struct json *json, const struct grid_tracks *tracks)
{
    const struct job *job = tracks->job;
    json_open_array(json, "steps");
    for (const struct step *step = job->steps; step < job->steps + job->step_count; step++) {
        json_open_object(json, NULL);
        json_integer(json, "id", step->id);
        put_span(json, step->group.from_ms, step->group.to_ms);
        json_text(json, "name", step_name(step->id).text);
        json_open_array(json, "tracks");
        put_step_tracks(json, tracks, step);
        json_close(json);
        json_close(json);
    }
    json_close(json);
}

static void put_metrics(struct json *json, const struct report *report)
{
    static const char *const devices[SCOPE_EXTRA + 1] = {[SCOPE_SOCKET] = "socket", [SCOPE_GPU] = "GPU"};
    json_open_array(json, "metrics");
    for (size_t i = 0; i < report->measure_count; i++) {
        const struct measure *measure = &report->measures[i];
        json_open_object(json, NULL);
        json_text(json, "device", devices[measure->scope]);
        json_text(json, "name", measure->name);
        json_text(json, "label", measure->label);
        json_text(json, "unit", measure->unit);
        json_flag(json, "empty", i < report->first_count && !grid_has_rows(report->tracks, measure));
        json_close(json);
    }
    json_close(json);
    json_open_array(json, "first_metrics");
    for (size_t i = 0; i < report->first_count; i++)
        json_text(json, NULL, report->measures[i].name);
    json_close(json);
}

static bool is_statistic(const char *name)
{
    static const char *const endings[] = {"_count", "_missing_frac", "_zero_frac", "_min", "_max", "_mean"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(name, endings[i]))
            return strcmp(name, key_table[KEY_FINDING_COUNT].name) != 0;
    return false;
}

/* The page shows none of the statistics of single metrics, which are most of a step's facts. */
static void put_facts(struct json *json, const char *name, const struct facts *facts)
{
    json_open_object(json, name);
    for (const struct fact *fact = facts->items; fact < facts->items + facts->count; fact++)
        if (!is_statistic(fact->name))
            fact_write_json(json, fact->name, fact);
    json_close(json);
}

/* The labels and units of a step's own keys, and the keys of the phases in the order of EAR's numbers. */
static void put_keys(struct json *json)
{
    json_open_object(json, "keys");
    for (enum key key = KEY_NONE + 1; key < KEY_TOPOLOGY_SWITCHES; key++) {
        json_open_object(json, key_table[key].name);
        json_text(json, "label", key_table[key].label);
        json_text(json, "brief", key_brief(key));
        json_text(json, "unit", key_table[key].unit);
        json_close(json);
    }
    json_close(json);
    json_open_array(json, "phase_keys");
    for (enum key key = KEY_PHASE_COMPUTE_FRAC; key <= KEY_PHASE_CPU_GPU_FRAC; key++)
        json_text(json, NULL, key_table[key].name);
    json_close(json);
}

/* The same place on neighbouring nodes. */
struct place_run {
    size_t first_node, last_node;
    int gpu;
    int64_t from_ms, to_ms;
};

static bool extend_run(struct place_run *run, const struct finding_place *place, int64_t tolerance_ms)
{
    if (run->gpu != place->gpu || run->last_node + 1 != place->lane->node_index ||
        llabs(run->from_ms - place->from_ms) > tolerance_ms ||
        llabs(run->to_ms - place->to_ms) > tolerance_ms)
        return false;
    run->last_node++;
    return true;
}

static void put_places(struct json *json, const struct finding *finding, int64_t tolerance_ms)
{
    struct place_run runs[MOST_PLACES];
    size_t count = 0;
    int64_t from_ms = INT64_MAX;
    int64_t to_ms = 0;
    for (size_t i = 0; i < finding->places.count; i++) {
        const struct finding_place *place = &finding->places.items[i];
        from_ms = MIN_OF(from_ms, place->from_ms);
        to_ms = MAX_OF(to_ms, place->to_ms);
        size_t at = count;
        while (at > 0 && !extend_run(&runs[at - 1], place, tolerance_ms))
            at--;
        size_t node = place->lane->node_index;
        if (at == 0 && count < MOST_PLACES)
            runs[count++] = (struct place_run){node, node, place->gpu, place->from_ms, place->to_ms};
    }
    put_span(json, from_ms, to_ms);
    json_open_array(json, "places");
    for (const struct place_run *run = runs; run < runs + count; run++) {
        const double place[] = {(double)run->first_node, (double)run->last_node, run->gpu,
                                (double)run->from_ms, (double)run->to_ms};
        json_numbers(json, NULL, place, COUNT_OF(place));
    }
    json_close(json);
}

void report_describe_summary(struct buffer *members, const struct summary *summary)
{
    struct json *json = &(struct json){.text = members};
    const struct group *group = &summary->job->group;
    put_facts(json, "totals", &summary->facts);
    json_open_object(json, "step_facts");
    for (size_t i = 0; i < MIN_OF(summary->job->step_count, (size_t)REPORT_MAX_DETAILED_STEPS); i++)
        put_facts(json, step_name(summary->steps[i].step->id).text, &summary->steps[i].facts);
    json_close(json);
    json_integer(json, "finding_count", (int64_t)summary->findings.count);
    json_open_array(json, "findings");
    for (size_t i = 0; i < MIN_OF(summary->findings.count, (size_t)MOST_FINDINGS); i++) {
        const struct finding *finding = &summary->findings.items[i];
        json_open_object(json, NULL);
        json_integer(json, "step", finding->step);
        put_places(json, finding, (int64_t)(PLACE_TOLERANCE * (double)(group->to_ms - group->from_ms)));
        json_text(json, "code", finding->code);
        json_text(json, "title", finding->title);
        json_text(json, "text", finding->text);
        json_text(json, "method", finding->method);
        json_text(json, "advice", finding->advice);
        json_number(json, "energy_j", finding->energy_j);
        json_close(json);
    }
    json_close(json);
}

static void put_job(struct json *json, const struct report *report, const char *summary)
{
    const struct job *job = report->tracks->job;
    json_open_object(json, "job");
    json_integer(json, "zero", job->zero_ms);
    put_span(json, job->group.from_ms, job->group.to_ms);
    json_flag(json, "unfinished", job->group.ending == ENDING_MISSING);
    json_flag(json, "end_unknown", job->group.ending == ENDING_UNKNOWN);
    json_flag(json, "whole_node", job->group.whole_node);
    json_flag(json, "has_loops", job->group.loop_count > 0 && job->group.from_ms < job->group.to_ms);
    json_text(json, "selection", job_is_partial(job) ? job->selection : NULL);
    json_flag(json, "lacks_time", job->lacks_time);
    put_names(json, report->tracks);
    if (report->served)
        put_progress(json, report->tracks);
    put_steps(json, report->tracks);
    report_regions_write(json, job);
    put_metrics(json, report);
    if (summary) {
        json_raw(json, NULL, summary);
    } else {
        json_raw(json, "totals", "null");
        json_raw(json, "step_facts", "{}");
        json_integer(json, "finding_count", 0);
        json_raw(json, "findings", "[]");
    }
    json_close(json);
}

char *report_title(const struct report *report)
{
    if (report->title || !report->tracks)
        return text_copy(report->title ? report->title : "Job report");
    const struct job *job = report->tracks->job;
    return text_format("%s %" PRIu64 "%s%s", job_is_partial(job) ? "Part of job" : "Job", job->id,
                       *job->group.name ? " · " : "", job->group.name);
}

void report_describe(struct json *json, const char *name, const struct report *report, const char *summary,
                     size_t reduction)
{
    json_open_object(json, name);
    json_text(json, "release", EARVIZ_VERSION);
    json_integer(json, "outlier_colour", PALETTE_ABOVE);
    json_open_array(json, "palette");
    for (int i = 0; i < PALETTE_COLOURS; i++)
        json_integer(json, NULL, palette_colour(i / (PALETTE_COLOURS - 1.0)));
    json_close(json);
    char *title = report_title(report);
    json_text(json, "title", title);
    free(title);
    json_number(json, "peak_gflops", report->peak_gflops);
    json_number(json, "peak_gbs", report->peak_gbs);
    put_keys(json);
    if (report->tracks)
        put_job(json, report, summary);
    else
        json_raw(json, "job", "null");
    if (report->tracks && !report->served) {
        json_open_array(json, "frames");
        for (size_t i = 0; i < report->frames.count; i++)
            frame_write(json, report->frames.items[i], reduction);
        json_close(json);
        frame_power_write(json, &report->power);
    }
    json_close(json);
}
