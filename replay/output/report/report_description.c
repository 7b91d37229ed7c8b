/* What the report page knows of a job besides its frames. web/report/types.d.ts names the members. */
#include "replay/output/report/report.h"

#include "common/version.h"
#include "replay/base/json.h"
#include "replay/output/palette.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { PALETTE_COLOURS = 96, MOST_FINDINGS = 100, MOST_PLACES = 400, MOST_STEPS_WITH_FACTS = 200 };

/* Places of neighbouring nodes are drawn as one if their times differ by less than this share of the job. */
static const double PLACE_TOLERANCE = 0.002;

static void put_text(struct buffer *json, const char *key, const char *text)
{
    buffer_format(json, ",\"%s\":", key);
    json_put_text(json, text);
}

static void put_flag(struct buffer *json, const char *key, bool flag)
{
    buffer_format(json, ",\"%s\":%s", key, flag ? "true" : "false");
}

static void put_span(struct buffer *json, int64_t from_ms, int64_t to_ms)
{
    buffer_format(json, "\"from\":%" PRId64 ",\"to\":%" PRId64, from_ms, to_ms);
}

/* The comma before all but the first item of an array or member of an object. */
static struct buffer *next_item(struct buffer *json)
{
    if (!strchr("[{", json->data[json->size - 1]))
        buffer_put(json, ",");
    return json;
}

static void put_names(struct buffer *json, const struct grid_tracks *tracks)
{
    buffer_put(json, ",\"nodes\":[");
    for (size_t i = 0; i < tracks->job->group.node_count; i++)
        json_put_text(next_item(json), tracks->job->nodes[i]);
    buffer_put(json, "],\"track_labels\":[");
    for (size_t i = 0; i < tracks->count; i++)
        json_put_text(next_item(json), tracks->items[i].label);
    buffer_put(json, "],\"track_nodes\":[");
    for (size_t i = 0; i < tracks->count; i++)
        json_put_number(next_item(json), (double)tracks->items[i].node_index);
    buffer_put(json, "]");
}

/* When the lane's silence becomes a gap, were its usual distance the mean one; NaN if it has ended. */
static double deadline_ms(const struct lane *lane)
{
    if (!lane->unfinished)
        return NAN;
    double usual_ms = (double)(lane->end_ms - lane->start_ms) / (double)MAX_OF(lane->loops.count, 1U);
    return (double)lane->end_ms +
           ceil(fmax((double)lane->rule->least_ms, lane->rule->usual_distances * usual_ms));
}

static void put_progress(struct buffer *json, const struct grid_tracks *tracks)
{
    /* A node without loops has a track without lanes. Its latest lane stands in. */
    const struct group *group = &tracks->job->group;
    const struct lane **of_node = memory_zeroed(group->node_count, sizeof(struct lane *));
    for (size_t i = 0; i < group->lane_count; i++) {
        const struct lane **latest = &of_node[group->lanes[i]->node_index];
        *latest = *latest && (*latest)->end_ms >= group->lanes[i]->end_ms ? *latest : group->lanes[i];
    }
    struct buffer deadlines = {0};
    buffer_put(&deadlines, "[");
    buffer_put(json, ",\"track_ends\":[");
    for (const struct grid_track *track = tracks->items; track < tracks->items + tracks->count; track++) {
        const struct lane *lane =
            track->lane_count > 0 ? track->lanes[track->lane_count - 1] : of_node[track->node_index];
        json_put_number(next_item(json), (double)lane->end_ms);
        json_put_number(next_item(&deadlines), deadline_ms(lane));
    }
    buffer_format(json, "],\"track_deadlines\":%s]", deadlines.data);
    free(deadlines.data);
    free(of_node);
}

static bool is_in_step(const struct grid_tracks *tracks, size_t track, const struct step *step)
{
    for (size_t i = 0; track < tracks->count && i < tracks->items[track].lane_count; i++)
        if (tracks->items[track].lanes[i]->key.step == step->id)
            return true;
    return false;
}

static void put_steps(struct buffer *json, const struct grid_tracks *tracks)
{
    const struct job *job = tracks->job;
    buffer_put(json, ",\"steps\":[");
    for (const struct step *step = job->steps; step < job->steps + job->step_count; step++) {
        buffer_format(next_item(json), "{\"id\":%" PRIu32 ",", step->id);
        put_span(json, step->group.from_ms, step->group.to_ms);
        put_text(json, "name", step_name(step->id).text);
        buffer_put(json, ",\"tracks\":[");
        for (size_t first = 0, end = 0; first < tracks->count; first = ++end) {
            while (is_in_step(tracks, end, step))
                end++;
            if (end > first)
                buffer_format(next_item(json), "[%zu,%zu]", first, end - 1);
        }
        buffer_put(json, "]}");
    }
    buffer_put(json, "]");
}

static void put_metrics(struct buffer *json, const struct report *report)
{
    buffer_put(json, ",\"metrics\":[");
    for (size_t i = 0; i < report->measure_count; i++) {
        const struct measure *measure = &report->measures[i];
        buffer_format(next_item(json), "{\"device\":%s",
                      measure->scope == SCOPE_GPU      ? "\"GPU\""
                      : measure->scope == SCOPE_SOCKET ? "\"socket\""
                                                       : "null");
        put_text(json, "name", measure->name);
        put_text(json, "label", measure->label);
        put_text(json, "unit", measure->unit);
        buffer_put(json, "}");
    }
    buffer_put(json, "],\"first_metrics\":[");
    for (size_t i = 0; i < report->first_count; i++)
        json_put_text(next_item(json), report->measures[i].name);
    buffer_put(json, "]");
}

/* The page shows none of the statistics of single metrics, which are most of a step's facts. */
static void put_facts(struct buffer *json, const struct facts *facts)
{
    buffer_put(json, "{");
    for (const struct fact *fact = facts->items; fact < facts->items + facts->count; fact++) {
        if (text_ends_with(fact->key, "_count") || text_ends_with(fact->key, "_missing_frac") ||
            text_ends_with(fact->key, "_zero_frac") || text_ends_with(fact->key, "_min") ||
            text_ends_with(fact->key, "_max") || text_ends_with(fact->key, "_mean"))
            continue;
        json_put_text(next_item(json), fact->key);
        buffer_put(json, ":");
        json_put_value(json, fact);
    }
    buffer_put(json, "}");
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

static void put_places(struct buffer *json, const struct finding *finding, int64_t tolerance_ms)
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
    buffer_put(json, ",\"places\":[");
    for (const struct place_run *run = runs; run < runs + count; run++)
        buffer_format(next_item(json), "[%zu,%zu,%d,%" PRId64 ",%" PRId64 "]", run->first_node,
                      run->last_node, run->gpu, run->from_ms, run->to_ms);
    buffer_put(json, "]");
}

void report_describe_summary(struct buffer *json, const struct summary *summary)
{
    const struct group *group = &summary->job->group;
    buffer_put(json, ",\"totals\":");
    put_facts(json, &summary->facts);
    buffer_put(json, ",\"step_facts\":{");
    for (size_t i = 0; i < MIN_OF(summary->job->step_count, (size_t)MOST_STEPS_WITH_FACTS); i++) {
        buffer_format(next_item(json), "\"%s\":", step_name(summary->steps[i].step->id).text);
        put_facts(json, &summary->steps[i].facts);
    }
    buffer_format(json, "},\"finding_count\":%zu,\"findings\":[", summary->findings.count);
    for (size_t i = 0; i < MIN_OF(summary->findings.count, (size_t)MOST_FINDINGS); i++) {
        const struct finding *finding = &summary->findings.items[i];
        buffer_format(next_item(json), "{\"step\":%" PRIu32 ",", finding->step);
        put_places(json, finding, (int64_t)(PLACE_TOLERANCE * (double)(group->to_ms - group->from_ms)));
        put_text(json, "code", finding->code);
        put_text(json, "title", finding->title);
        put_text(json, "text", finding->text);
        put_text(json, "method", finding->method);
        put_text(json, "advice", finding->advice);
        buffer_put(json, ",\"energy_j\":");
        json_put_number(json, finding->energy_j);
        buffer_put(json, "}");
    }
    buffer_put(json, "]");
}

static void put_job(struct buffer *json, const struct report *report, const char *summary)
{
    const struct job *job = report->tracks->job;
    buffer_format(json, "{\"zero\":%" PRId64 ",", job->zero_ms);
    put_span(json, job->group.from_ms, job->group.to_ms);
    put_flag(json, "unfinished", job->group.unfinished);
    put_flag(json, "whole_node", job->group.whole_node);
    put_flag(json, "has_loops", job->group.loop_count > 0 && job->group.from_ms < job->group.to_ms);
    put_names(json, report->tracks);
    if (report->served)
        put_progress(json, report->tracks);
    put_steps(json, report->tracks);
    put_metrics(json, report);
    buffer_put(json,
               summary ? summary : ",\"totals\":null,\"step_facts\":{},\"finding_count\":0,\"findings\":[]");
    buffer_put(json, "}");
}

char *report_title(const struct report *report)
{
    if (report->title || !report->tracks)
        return text_copy(report->title ? report->title : "Job report");
    const struct job *job = report->tracks->job;
    return text_format("Job %" PRIu64 "%s%s", job->id, *job->group.name ? " · " : "", job->group.name);
}

void report_describe(struct buffer *json, const struct report *report, const char *summary,
                     const char *frames)
{
    buffer_format(json, "{\"release\":\"" EARVIZ_VERSION "\",\"wild_colour\":%d,\"palette\":[",
                  PALETTE_ABOVE);
    for (int i = 0; i < PALETTE_COLOURS; i++)
        json_put_number(next_item(json), palette_colour(i / (PALETTE_COLOURS - 1.0)));
    buffer_put(json, "]");
    char *title = report_title(report);
    put_text(json, "title", title);
    free(title);
    buffer_put(json, ",\"job\":");
    if (report->tracks)
        put_job(json, report, summary);
    else
        buffer_put(json, "null");
    if (frames)
        buffer_format(json, ",\"frames\":[%s]", frames);
    buffer_put(json, "}");
}
