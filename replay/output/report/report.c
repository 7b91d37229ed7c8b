#include "replay/output/report/report.h"

#include "replay/output/page.h"
#include "replay/output/report/report_frame.h"

/* The page's code and uPlot take the rest of 5 MB. */
enum { MOST_JSON_BYTES = 4700000, FIRST_TRY_VALUES = 1400000, LEAST_VALUES = 50000 };

/* Reduced frames cannot tell steps apart, so up to this many steps get a frame each. */
enum { MOST_STEP_FRAMES = 8 };

/* The nodes that findings single out, the dearest first. */
static void choose_nodes(struct frame_request *request, const struct findings *findings)
{
    for (size_t i = 0; i < findings->count && request->chosen_count < FRAME_MAX_CHOSEN_NODES; i++) {
        const struct finding *finding = &findings->items[i];
        size_t node = finding->places.items[0].lane->node_index;
        bool wanted = node == finding->places.items[finding->places.count - 1].lane->node_index;
        for (size_t at = 0; at < request->chosen_count; at++)
            wanted &= request->chosen_nodes[at] != node;
        if (wanted)
            request->chosen_nodes[request->chosen_count++] = node;
    }
}

static bool has_samples(const struct group *group)
{
    return group->loop_count > 0 && group->from_ms < group->to_ms;
}

/* Half of the room is shared by the number of samples and half equally, so that a short step still shows. */
static void write_frames(struct buffer *json, const struct frame_request *whole)
{
    const struct job *job = whole->tracks->job;
    size_t sampled_steps = 0;
    for (size_t i = 0; i < job->step_count; i++)
        sampled_steps += has_samples(&job->steps[i].group);
    if (sampled_steps > MOST_STEP_FRAMES || frame_is_exact(whole)) {
        frame_write(json, whole);
        return;
    }
    for (const struct step *step = job->steps; step < job->steps + job->step_count; step++) {
        if (!has_samples(&step->group))
            continue;
        double share =
            (double)step->group.loop_count / (double)job->group.loop_count + 1 / (double)sampled_steps;
        struct frame_request request = *whole;
        request.step = step;
        request.from_ms = step->group.from_ms;
        request.to_ms = step->group.to_ms;
        request.most_values = (size_t)((double)whole->most_values * share / 2);
        buffer_put(json, json->size > 0 ? "," : "");
        frame_write(json, &request);
    }
}

static void describe_with_frames(struct buffer *json, const struct report *report, size_t most_values)
{
    const struct group *group = &report->tracks->job->group;
    struct report offer = *report;
    struct frame_request request = {.tracks = report->tracks,
                                    .from_ms = group->from_ms,
                                    .to_ms = group->to_ms,
                                    .measures = report->measures,
                                    .measure_count = report->measure_count,
                                    .most_values = most_values,
                                    .threads = report->threads,
                                    .reporter = report->reporter};
    choose_nodes(&request, &report->summary->findings);
    if (!frame_is_exact(&request))
        request.measure_count = offer.measure_count = report->first_count;
    struct buffer frames = {0};
    if (has_samples(group))
        write_frames(&frames, &request);
    struct buffer summary = {0};
    report_describe_summary(&summary, report->summary);
    report_describe(json, &offer, summary.data, frames.data ? frames.data : "");
    free(summary.data);
    free(frames.data);
}

/* How well values pack shows only afterwards. The first try suits real data, so a second is rare. */
static void describe_within_limit(struct buffer *json, const struct report *report)
{
    for (size_t most_values = FIRST_TRY_VALUES;;) {
        describe_with_frames(json, report, most_values);
        if (json->size <= MOST_JSON_BYTES || most_values < LEAST_VALUES)
            return;
        most_values = (size_t)((double)most_values * 0.85 * MOST_JSON_BYTES / (double)json->size);
        json->size = 0;
    }
}

bool report_compose(struct buffer *html, const struct report *report, struct error *error)
{
    if (!page_available(PAGE_UPLOT, error))
        return false;
    struct buffer json = {0};
    if (report->served)
        report_describe(&json, &(struct report){.title = report->title}, NULL, NULL);
    else
        describe_within_limit(&json, report);
    char *title = report_title(report);
    struct page page = {
        .name = "report", .title = title, .library = PAGE_UPLOT, .json = json.data, .served = report->served};
    bool done = page_compose(&page, html, error);
    free(title);
    free(json.data);
    return done;
}
