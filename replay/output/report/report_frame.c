#include "replay/output/report/report_frame.h"

#include "replay/analysis/bins/phases.h"
#include "replay/analysis/bins/roofline.h"
#include "replay/output/report/frame/bins.h"
#include "replay/output/report/frame/power.h"
#include "replay/output/report/frame/samples.h"
#include "replay/output/report/report_pack.h"

#include <math.h>

enum { PHASE_COLUMNS = 2400, VALUES_PER_POINT = 250, LEAST_POINTS = 100, VALUES_PER_POWER_BIN = 64 };

struct frame {
    struct frame_channels channels;
    struct frame_samples samples;
    struct frame_bins bins;
    struct roofline roofline;
    struct phases phases;
    struct total_power power; /* of a frame that is read by itself */
};

static bool fits_exactly(const struct frame_channels *channels)
{
    /* A sample's two times cost about as much as one value. */
    return frame_estimate_samples(&channels->request) * (double)(channels->grids.count + 1) <=
           (double)channels->request.most_values;
}

bool frame_is_exact(const struct frame_request *request)
{
    struct frame_channels channels;
    frame_channels_open(&channels, request);
    bool exact = fits_exactly(&channels);
    frame_channels_close(&channels);
    return exact;
}

struct frame *frame_open(const struct frame_request *request, struct pass *pass)
{
    struct frame *frame = memory_zeroed(1, sizeof *frame);
    struct frame_channels *channels = &frame->channels;
    frame_channels_open(channels, request);
    if (channels->grids.count > 0 && !fits_exactly(channels)) {
        frame_bins_plan(&frame->bins, channels, pass);
    } else {
        frame_bins_plan_limits(&frame->bins, channels, pass);
        frame_samples_plan(&frame->samples, channels, pass);
    }
    if (request->only_metrics)
        return frame;
    size_t points = MAX_OF(request->most_values / VALUES_PER_POINT, (size_t)LEAST_POINTS);
    roofline_add_to_pass(pass, &frame->roofline, &channels->tracks, frame_window(request, points));
    phases_add_to_pass(pass, &frame->phases, &channels->tracks, frame_window(request, PHASE_COLUMNS));
    return frame;
}

void frame_close(struct frame *frame)
{
    total_power_destroy(&frame->power);
    phases_destroy(&frame->phases);
    roofline_destroy(&frame->roofline);
    frame_bins_destroy(&frame->bins);
    frame_samples_destroy(&frame->samples);
    frame_channels_close(&frame->channels);
    free(frame);
}

void frame_choose_nodes(struct frame *frame, const size_t *nodes, size_t count, struct pass *pass)
{
    frame_bins_choose_nodes(&frame->bins, nodes, count, pass);
}

static void describe_channels(struct json *json, const struct frame *frame)
{
    json_open_array(json, "channels");
    for (size_t i = 0; i < frame->channels.grids.count; i++) {
        const struct grid *grid = &frame->channels.grids.items[i];
        json_open_object(json, NULL);
        json_integer(json, "device", grid->rows->device);
        json_rounded(json, "outlier_limit", frame_bins_outlier_limit(&frame->bins, i), 6);
        json_text(json, "metric", grid->measure.name);
        json_close(json);
    }
    json_close(json);
}

static void write_roofline(struct json *json, struct buffer *pack, const struct frame *frame)
{
    const struct roofline *roofline = &frame->roofline;
    pack_integer(pack, (int64_t)roofline->points.count);
    for (size_t i = 0; i < roofline->points.count; i++) {
        const struct roofline_point *point = &roofline->points.items[i];
        const int64_t fields[] = {(int64_t)point->track, point->lane->key.step,
                                  point->time_ms - frame->channels.request.from_ms,
                                  pack_code(point->gflops, FINE_DIGITS), pack_code(point->gbs, FINE_DIGITS)};
        for (size_t field = 0; field < COUNT_OF(fields); field++)
            pack_integer(pack, fields[field]);
    }
    json_integer(json, "point_digits", FINE_DIGITS);
    json_flag(json, "points_thinned", roofline->sample_count > roofline->points.count);
}

static void describe_phases(struct json *json, const struct phases *phases)
{
    json_open_array(json, "phases");
    for (size_t i = 0; i < phases->phases.count; i++) {
        const struct phase_interval *phase = &phases->phases.items[i];
        json_numbers(json, NULL, (double[]){(double)phase->from_ms, (double)phase->to_ms, phase->phase}, 3);
    }
    json_close(json);
    json_open_array(json, "changes");
    for (size_t i = 0; i < phases->window.columns; i++) {
        const struct frequency_change *change = &phases->changes[i];
        const double fields[] = {(double)change->first_ms, (double)change->last_ms, (double)change->count,
                                 rint(change->min_khz),    rint(change->max_khz),   (double)change->track};
        if (change->count > 0)
            json_numbers(json, NULL, fields, COUNT_OF(fields));
    }
    json_close(json);
}

void frame_write(struct json *json, const struct frame *frame, size_t reduction)
{
    const struct frame_request *request = &frame->channels.request;
    struct buffer pack = {0};
    json_open_object(json, NULL);
    json_integer(json, "from", request->from_ms);
    json_integer(json, "to", request->to_ms);
    json_integer(json, "tracks", (int64_t)request->tracks->count);
    json_number(json, "samples", frame_estimate_samples(request));
    json_number(json, "step", request->step ? (double)request->step->id : NAN);
    describe_channels(json, frame);
    json_open_array(json, "layers");
    if (frame->samples.channels) {
        frame_describe_layer(json, "samples", SCREEN_COLUMNS, 1, FINE_DIGITS);
        frame_samples_pack(&frame->samples, &pack);
    } else {
        frame_bins_write(&frame->bins, reduction, json, &pack);
    }
    json_close(json);
    write_roofline(json, &pack, frame);
    describe_phases(json, &frame->phases);
    if (frame->power.curves.count > 0)
        frame_power_write(json, &frame->power);
    char *text = pack_finish(&pack);
    json_text(json, "pack", text);
    json_close(json);
    free(text);
}

void frame_read_and_write(struct buffer *text, const struct frame_request *request,
                          struct pass_settings settings)
{
    struct pass pass = pass_of_job(request->tracks->job, settings);
    pass.from_ms = request->from_ms - 1;
    pass.to_ms = request->to_ms;
    pass.held_ms = request->held_ms;
    struct frame *frame = frame_open(request, &pass);
    frame_choose_nodes(frame, &request->node, request->only_node, &pass);
    if (!request->only_node && !request->only_metrics)
        total_power_add_curve(&frame->power, pass.job, request->step,
                              frame_window(request, request->most_values / VALUES_PER_POWER_BIN));
    total_power_add_to_pass(&pass, &frame->power);
    pass_run(&pass);
    frame_write(&(struct json){.text = text}, frame, 1);
    frame_close(frame);
}
