#include "replay/output/report/report.h"

#include "replay/output/page.h"
#include "replay/output/report/report_frame.h"

#include <math.h>

/* The page's code and uPlot take the rest of 5 MB. */
enum { MOST_JSON_BYTES = 4700000, FIRST_TRY_VALUES = 1400000, LEAST_VALUES = 50000, MOST_REDUCTION = 32 };

/* Reduced frames cannot tell steps apart, so up to this many steps get a frame each. */
enum { MOST_STEP_FRAMES = 8 };

/* Total power is to the second for up to four hours. */
enum { POWER_BINS = 14400, LEAST_POWER_BINS = 100 };

/* Gives finer bins to the nodes that findings single out, those with the most energy at stake first. */
static void read_chosen_nodes(const struct report *report)
{
    const struct findings *findings = &report->summary->findings;
    size_t nodes[FRAME_MAX_CHOSEN_NODES];
    size_t count = 0;
    for (size_t i = 0; i < findings->count && count < FRAME_MAX_CHOSEN_NODES; i++) {
        const struct finding *finding = &findings->items[i];
        size_t node = finding->places.items[0].lane->node_index;
        bool wanted = node == finding->places.items[finding->places.count - 1].lane->node_index;
        for (size_t at = 0; at < count; at++)
            wanted &= nodes[at] != node;
        if (wanted)
            nodes[count++] = node;
    }
    struct pass pass = pass_of_job(report->tracks->job, report->settings);
    for (size_t i = 0; i < report->frames.count; i++)
        frame_choose_nodes(report->frames.items[i], nodes, count, &pass);
    pass_run(&pass);
}

static bool has_samples(const struct group *group)
{
    return group->loop_count > 0 && group->from_ms < group->to_ms;
}

static void plan_frame(struct report *report, const struct frame_request *request, struct pass *pass)
{
    *ARRAY_PUSH(&report->frames) = frame_open(request, pass);
    report->binned_values += frame_is_exact(request) ? 0 : request->most_values;
}

/* Half of the room is shared by the number of samples and half equally, so that a short step still shows. */
static void plan_frames(struct report *report, const struct frame_request *whole, struct pass *pass)
{
    const struct job *job = whole->tracks->job;
    size_t sampled_steps = 0;
    for (size_t i = 0; i < job->step_count; i++)
        sampled_steps += has_samples(&job->steps[i].group);
    if (sampled_steps > MOST_STEP_FRAMES || frame_is_exact(whole)) {
        plan_frame(report, whole, pass);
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
        plan_frame(report, &request, pass);
    }
}

static void plan_within(struct report *report, size_t most_values, struct pass *pass)
{
    const struct group *group = &report->tracks->job->group;
    struct frame_request request = {.tracks = report->tracks,
                                    .from_ms = group->from_ms,
                                    .to_ms = group->to_ms,
                                    .measures = report->measures,
                                    .measure_count = report->measure_count,
                                    .most_values = most_values};
    if (!frame_is_exact(&request))
        request.measure_count = report->first_count;
    report->offered_count = request.measure_count;
    report->most_values = most_values;
    report->binned_values = 0;
    if (has_samples(group))
        plan_frames(report, &request, pass);
}

/* The steps share as many bins as the job has, by their length. */
static void plan_power(struct report *report, struct pass *pass)
{
    const struct job *job = pass->job;
    size_t step_count = job->step_count > 1 ? MIN_OF(job->step_count, (size_t)REPORT_MAX_DETAILED_STEPS) : 0;
    double all_steps_ms = 1;
    for (size_t i = 0; i < step_count; i++)
        all_steps_ms += (double)(job->steps[i].group.to_ms - job->steps[i].group.from_ms);
    total_power_add_curve(&report->power, job, NULL,
                          (struct grid_window){job->group.from_ms, job->group.to_ms, POWER_BINS});
    for (const struct step *step = job->steps; step < job->steps + step_count; step++) {
        double share = (double)(step->group.to_ms - step->group.from_ms) / all_steps_ms;
        size_t bins = MAX_OF((size_t)(share * POWER_BINS), (size_t)LEAST_POWER_BINS);
        total_power_add_curve(&report->power, job, step,
                              (struct grid_window){step->group.from_ms, step->group.to_ms, bins});
    }
    total_power_add_to_pass(pass, &report->power);
}

void report_plan(struct report *report, struct pass *pass)
{
    plan_within(report, FIRST_TRY_VALUES, pass);
    plan_power(report, pass);
}

static void close_frames(struct report *report)
{
    while (report->frames.count > 0)
        frame_close(report->frames.items[--report->frames.count]);
    free(report->frames.items);
    report->frames.items = NULL;
    report->frames.capacity = 0;
}

void report_close(struct report *report)
{
    close_frames(report);
    total_power_destroy(&report->power);
}

static void describe_with_frames(struct buffer *json, const struct report *report, size_t reduction)
{
    struct report offer = *report;
    offer.measure_count = report->offered_count;
    struct buffer summary = {0};
    report_describe_summary(&summary, report->summary);
    json->size = 0;
    report_describe(&(struct json){.text = json}, NULL, &offer, summary.data, reduction);
    free(summary.data);
}

/*
 * How well values pack shows only afterwards. If the page is too large, its bins are merged. Where it holds
 * mostly samples, the job is small and has no bins to merge, so it is read again with less room.
 */
static void describe_within_limit(struct buffer *json, struct report *report)
{
    read_chosen_nodes(report);
    for (size_t reduction = 1;;) {
        describe_with_frames(json, report, reduction);
        double excess = (double)json->size / MOST_JSON_BYTES;
        if (excess <= 1 || report->most_values < LEAST_VALUES || reduction > MOST_REDUCTION)
            return;
        if (report->binned_values * 2 >= report->most_values) {
            reduction = (size_t)ceil((double)reduction * excess);
            continue;
        }
        struct pass pass = pass_of_job(report->tracks->job, report->settings);
        close_frames(report);
        plan_within(report, (size_t)((double)report->most_values * 0.85 / excess), &pass);
        pass_run(&pass);
        read_chosen_nodes(report);
    }
}

bool report_compose(struct buffer *html, struct report *report, struct error *error)
{
    if (!page_available(PAGE_UPLOT, error))
        return false;
    struct buffer json = {0};
    if (report->served)
        report_describe(&(struct json){.text = &json}, NULL, &(struct report){.title = report->title}, NULL,
                        1);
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
