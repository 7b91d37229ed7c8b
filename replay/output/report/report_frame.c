#include "replay/output/report/report_frame.h"

#include "replay/analysis/bins/phases.h"
#include "replay/analysis/bins/roofline.h"
#include "replay/base/json.h"
#include "replay/model/cursor.h"
#include "replay/output/report/report_pack.h"

#include <inttypes.h>
#include <math.h>

enum { FINE_DIGITS = 5, COARSE_DIGITS = 3 };

/* A heatmap on the page is some 600 pixels by 130, which the devices of a node share. */
enum { SCREEN_COLUMNS = 600, MOST_COLUMNS = 4800, NODE_BANDS = 128, DEVICE_BANDS = 32 };
enum { PHASE_COLUMNS = 2400, VALUES_PER_POINT = 250, LEAST_POINTS = 100 };

struct framing {
    const struct frame_request *request;
    struct grid_tracks tracks; /* the request's, with the lanes of its step only */
    ARRAY(struct grid) grids;  /* one for each channel: a measure on one device */
    size_t row_count;          /* in all grids */
    struct grid_window window;
    struct buffer pack;
    struct buffer layers; /* the items of a JSON array */
    struct buffer *json;
};

static bool is_wanted(const struct frame_request *request, const struct lane *lane)
{
    return (!request->step || lane->key.step == request->step->id) &&
           (!request->only_chosen || lane->node_index == request->chosen_nodes[0]) &&
           MAX_OF(request->from_ms, lane->from_ms) < MIN_OF(request->to_ms, lane->to_ms);
}

/* Every track stays in its place, so that its number means the same in all frames. */
static void narrow_tracks(struct grid_tracks *narrow, const struct frame_request *request)
{
    const struct grid_tracks *all = request->tracks;
    *narrow = *all;
    narrow->items = memory_zeroed(all->count, sizeof *narrow->items);
    narrow->lanes = memory_zeroed(all->job->group.lane_count, sizeof(struct lane *));
    const struct lane **next = narrow->lanes;
    for (size_t track = 0; track < all->count; track++) {
        narrow->items[track] = (struct grid_track){.node_index = all->items[track].node_index, .lanes = next};
        for (size_t i = 0; i < all->items[track].lane_count; i++)
            if (is_wanted(request, all->items[track].lanes[i]))
                *next++ = all->items[track].lanes[i];
        narrow->items[track].lane_count = (size_t)(next - narrow->items[track].lanes);
    }
}

static void framing_open(struct framing *framing, const struct frame_request *request)
{
    *framing = (struct framing){.request = request, .window = {request->from_ms, request->to_ms, 1}};
    narrow_tracks(&framing->tracks, request);
    for (size_t i = 0; i < request->measure_count; i++) {
        for (size_t device = 0; device < request->measures[i].count; device++) {
            struct measure channel = request->measures[i];
            channel.slots[0] = channel.slots[device];
            channel.devices[0] = channel.devices[device];
            channel.count = 1;
            /* The rows come from all lanes, so that bands too are the same in all frames. */
            struct grid grid;
            grid_open(&grid, request->tracks, &channel, 1);
            grid.tracks = &framing->tracks;
            framing->row_count += grid.row_count;
            if (grid.row_count > 0)
                *ARRAY_PUSH(&framing->grids) = grid;
            else
                grid_close(&grid);
        }
    }
}

static void framing_close(struct framing *framing)
{
    for (size_t i = 0; i < framing->grids.count; i++)
        grid_close(&framing->grids.items[i]);
    free(framing->grids.items);
    free(framing->layers.data);
    grid_tracks_close(&framing->tracks);
}

double frame_estimate_samples(const struct frame_request *request)
{
    const struct group *group = &request->tracks->job->group;
    double samples = 0;
    for (size_t i = 0; i < group->lane_count; i++) {
        const struct lane *lane = group->lanes[i];
        int64_t shared_ms = MIN_OF(request->to_ms, lane->to_ms) - MAX_OF(request->from_ms, lane->from_ms);
        if (is_wanted(request, lane))
            samples +=
                ceil((double)lane->loops.count * (double)shared_ms / (double)(lane->end_ms - lane->start_ms));
    }
    return samples;
}

static bool fits_exactly(const struct framing *framing)
{
    /* A sample's two times cost about as much as one value. */
    return frame_estimate_samples(framing->request) * (double)(framing->grids.count + 1) <=
           (double)framing->request->most_values;
}

bool frame_is_exact(const struct frame_request *request)
{
    struct framing framing;
    framing_open(&framing, request);
    bool exact = fits_exactly(&framing);
    framing_close(&framing);
    return exact;
}

static void add_layer(struct framing *framing, const char *use, int digits)
{
    buffer_format(&framing->layers, "%s{\"use\":\"%s\",\"columns\":%zu,\"digits\":%d}",
                  framing->layers.size > 0 ? "," : "", use, framing->window.columns, digits);
}

static void pack_lane(struct framing *framing, const struct lane *lane, const uint16_t *slots)
{
    size_t width = framing->grids.count;
    ARRAY(int64_t) codes = {0};
    int64_t before_ms = framing->window.from_ms;
    struct cursor *cursor =
        cursor_open_window(lane, slots, width, CURSOR_REAL, MAX_OF(framing->window.from_ms, lane->from_ms),
                           MIN_OF(framing->window.to_ms, lane->to_ms));
    unsigned gpus = slotset_devices(&lane->loops.nonzero, SCOPE_GPU);
    unsigned sockets = slotset_devices(&lane->loops.nonzero, SCOPE_SOCKET);
    for (const struct sample *sample; (sample = cursor_next(cursor));) {
        if (sample->begin_ms == sample->end_ms)
            continue;
        pack_integer(&framing->pack, sample->end_ms - sample->begin_ms);
        pack_integer(&framing->pack, sample->begin_ms - before_ms);
        before_ms = sample->end_ms;
        for (size_t i = 0; i < width; i++) {
            /* EAR writes zeros for a device that the node lacks. */
            const struct grid *grid = &framing->grids.items[i];
            int device = grid->rows->device;
            bool exists = device < 0 || slotset_has(&lane->loops.nonzero, slots[i]) ||
                          (grid->measure.scope == SCOPE_GPU ? gpus : sockets) >> (device & 31) & 1;
            *ARRAY_PUSH(&codes) = exists ? pack_code(sample->values[i].real, FINE_DIGITS) : 0;
        }
    }
    cursor_close(cursor);
    pack_integer(&framing->pack, 0);
    for (size_t channel = 0; channel < width; channel++)
        for (size_t at = channel; at < codes.count; at += width)
            pack_integer(&framing->pack, codes.items[at] - (at < width ? 0 : codes.items[at - width]));
    free(codes.items);
}

static void pack_samples(struct framing *framing)
{
    add_layer(framing, "samples", FINE_DIGITS);
    uint16_t *slots = memory_zeroed(framing->grids.count, sizeof *slots);
    for (size_t i = 0; i < framing->grids.count; i++)
        slots[i] = framing->grids.items[i].measure.slots[0];
    for (size_t track = 0; track < framing->tracks.count; track++) {
        for (size_t i = 0; i < framing->tracks.items[track].lane_count; i++) {
            const struct lane *lane = framing->tracks.items[track].lanes[i];
            pack_integer(&framing->pack, (int64_t)track);
            pack_integer(&framing->pack, lane->key.step);
            pack_lane(framing, lane, slots);
        }
    }
    pack_integer(&framing->pack, -1);
    free(slots);
}

/* The means as differences from the one before, then the extremes as differences from their mean. */
static void pack_cells(struct buffer *pack, const struct grid_cell *cells, size_t count, int digits)
{
    int64_t *means = memory_zeroed(count + 1, sizeof *means);
    for (size_t i = 0; i < count; i++) {
        means[i + 1] = pack_code(cells[i].value[AGGREGATE_MEAN], digits);
        pack_integer(pack, means[i + 1] - means[i]);
    }
    for (size_t i = 0; i < count; i++) {
        pack_integer(pack, means[i + 1] - pack_code(cells[i].value[AGGREGATE_MIN], digits));
        pack_integer(pack, pack_code(cells[i].value[AGGREGATE_MAX], digits) - means[i + 1]);
    }
    free(means);
}

static void pack_bands(struct framing *framing, const char *use, int digits)
{
    add_layer(framing, use, digits);
    size_t columns = framing->window.columns;
    for (size_t i = 0; i < framing->grids.count; i++) {
        const struct grid *grid = &framing->grids.items[i];
        pack_integer(&framing->pack, (int64_t)grid->band_count);
        size_t before = 0;
        for (size_t band = 0; band < grid->band_count; band++) {
            size_t first = grid->rows[grid_band_start(grid, band)].track;
            size_t last = grid->rows[grid_band_start(grid, band + 1) - 1].track;
            pack_integer(&framing->pack, (int64_t)(first - before));
            pack_integer(&framing->pack, (int64_t)(last - first));
            before = last;
        }
        pack_cells(&framing->pack, grid->cells, grid->band_count * columns, digits);
    }
}

static void pack_strips(struct framing *framing)
{
    add_layer(framing, "all", FINE_DIGITS);
    for (size_t i = 0; i < framing->grids.count; i++) {
        pack_integer(&framing->pack, 1);
        pack_integer(&framing->pack, 0);
        pack_integer(&framing->pack, (int64_t)framing->tracks.count - 1);
        pack_cells(&framing->pack, framing->grids.items[i].strip, framing->window.columns, FINE_DIGITS);
    }
}

static void fill(struct framing *framing, size_t columns, size_t node_bands, size_t device_bands)
{
    for (size_t i = 0; i < framing->grids.count; i++) {
        struct grid *grid = &framing->grids.items[i];
        grid->most_bands = grid->rows->device < 0 ? node_bands : device_bands;
    }
    framing->window.columns = MAX_OF(columns, (size_t)1);
    grid_fill(framing->grids.items, framing->grids.count, framing->window, framing->request->threads,
              framing->request->reporter);
}

static void pack_chosen_node(struct framing *framing, size_t node, size_t columns)
{
    const struct grid_track *tracks = framing->tracks.items;
    for (size_t i = 0; i < framing->grids.count; i++) {
        struct grid *grid = &framing->grids.items[i];
        grid->first_row = grid->end_row = 0;
        for (size_t row = 0; row < grid->row_count; row++) {
            grid->first_row += tracks[grid->rows[row].track].node_index < node;
            grid->end_row += tracks[grid->rows[row].track].node_index <= node;
        }
    }
    fill(framing, columns, SIZE_MAX, SIZE_MAX);
    pack_bands(framing, "chosen", FINE_DIGITS);
}

static void describe_channels(const struct framing *framing)
{
    buffer_put(framing->json, ",\"channels\":[");
    for (size_t i = 0; i < framing->grids.count; i++) {
        const struct grid *grid = &framing->grids.items[i];
        buffer_format(framing->json, "%s{\"device\":%d,\"tame_limit\":%g,\"metric\":", i > 0 ? "," : "",
                      grid->rows->device, grid->outlier_limit);
        json_put_text(framing->json, grid->measure.name);
        buffer_put(framing->json, "}");
    }
    buffer_put(framing->json, "]");
}

static size_t count_bands(const struct framing *framing)
{
    size_t bands = 0;
    for (size_t i = 0; i < framing->grids.count; i++) {
        const struct grid *grid = &framing->grids.items[i];
        bands += MIN_OF(grid->row_count, (size_t)(grid->rows->device < 0 ? NODE_BANDS : DEVICE_BANDS));
    }
    return bands;
}

/*
 * Every row gets bins as fine as there is room for. Where that is too coarse for a heatmap, half of the room
 * goes to bands of neighbouring rows instead, which are as fine in time as the screen.
 */
static void pack_bins(struct framing *framing)
{
    const struct frame_request *request = framing->request;
    size_t room = request->most_values;
    size_t bands = count_bands(framing);
    size_t tracks = 0;
    for (size_t i = 0; i < framing->tracks.count; i++)
        tracks += framing->tracks.items[i].lane_count > 0;
    size_t samples_per_track = (size_t)(frame_estimate_samples(request) / (double)tracks) + 1;
    size_t finest = MIN_OF(samples_per_track, (size_t)MOST_COLUMNS);
    size_t screen = MIN_OF(finest, (size_t)SCREEN_COLUMNS);
    bool banded = room / framing->row_count < screen && bands * 2 <= framing->row_count;
    if (banded) {
        fill(framing, MIN_OF(screen, room / 2 / bands), NODE_BANDS, DEVICE_BANDS);
        pack_bands(framing, "bands", COARSE_DIGITS);
        pack_strips(framing);
        describe_channels(framing);
        room -= bands * framing->window.columns;
    }
    size_t columns = MIN_OF(finest, room / framing->row_count);
    fill(framing, columns, SIZE_MAX, SIZE_MAX);
    pack_bands(framing, "tracks", COARSE_DIGITS);
    if (!banded) {
        pack_strips(framing);
        describe_channels(framing);
    }
    size_t chosen_columns =
        request->most_values / 16 / framing->grids.count / MAX_OF(request->chosen_count, 1U);
    for (size_t i = 0; i < request->chosen_count && chosen_columns > columns; i++)
        pack_chosen_node(framing, request->chosen_nodes[i], MIN_OF(finest, chosen_columns));
}

static void pack_roofline(struct framing *framing)
{
    struct grid_window window = framing->window;
    window.columns = MAX_OF(framing->request->most_values / VALUES_PER_POINT, (size_t)LEAST_POINTS);
    struct roofline roofline;
    roofline_compute(&roofline, &framing->tracks, window);
    pack_integer(&framing->pack, (int64_t)roofline.points.count);
    for (size_t i = 0; i < roofline.points.count; i++) {
        const struct roofline_point *point = &roofline.points.items[i];
        const int64_t fields[] = {(int64_t)point->track, point->lane->key.step,
                                  point->time_ms - window.from_ms, pack_code(point->gflops, FINE_DIGITS),
                                  pack_code(point->gbs, FINE_DIGITS)};
        for (size_t field = 0; field < COUNT_OF(fields); field++)
            pack_integer(&framing->pack, fields[field]);
    }
    buffer_format(framing->json, ",\"point_digits\":%d,\"points_thinned\":%s", FINE_DIGITS,
                  roofline.sample_count > roofline.points.count ? "true" : "false");
    roofline_destroy(&roofline);
}

static void describe_phases(const struct framing *framing)
{
    struct grid_window window = framing->window;
    window.columns = PHASE_COLUMNS;
    struct phases phases;
    phases_compute(&phases, &framing->tracks, window);
    buffer_put(framing->json, ",\"phases\":[");
    for (size_t i = 0; i < phases.phases.count; i++) {
        const struct phase_interval *phase = &phases.phases.items[i];
        buffer_format(framing->json, "%s[%" PRId64 ",%" PRId64 ",%d]", i > 0 ? "," : "", phase->from_ms,
                      phase->to_ms, phase->phase);
    }
    buffer_put(framing->json, "],\"changes\":[");
    for (size_t i = 0, count = 0; i < PHASE_COLUMNS; i++) {
        const struct frequency_change *change = &phases.changes[i];
        if (change->count > 0)
            buffer_format(framing->json, "%s[%" PRId64 ",%" PRId64 ",%" PRIu64 ",%.0f,%.0f,%zu]",
                          count++ > 0 ? "," : "", change->first_ms, change->last_ms, change->count,
                          change->min_khz, change->max_khz, change->track);
    }
    buffer_put(framing->json, "]");
    phases_destroy(&phases);
}

void frame_write(struct buffer *json, const struct frame_request *request)
{
    struct framing framing;
    framing_open(&framing, request);
    framing.json = json;
    buffer_format(json, "{\"from\":%" PRId64 ",\"to\":%" PRId64 ",\"tracks\":%zu,\"samples\":%.0f,\"step\":",
                  request->from_ms, request->to_ms, framing.tracks.count, frame_estimate_samples(request));
    json_put_number(json, request->step ? (double)request->step->id : NAN);
    if (framing.grids.count > 0 && !fits_exactly(&framing)) {
        pack_bins(&framing);
    } else {
        /* The grids find the limits past which values are wild. */
        fill(&framing, SCREEN_COLUMNS, 1, 1);
        describe_channels(&framing);
        pack_samples(&framing);
    }
    pack_roofline(&framing);
    describe_phases(&framing);
    char *pack = pack_finish(&framing.pack);
    buffer_format(json, ",\"layers\":[%s],\"pack\":\"%s\"}", framing.layers.data, pack);
    free(pack);
    framing_close(&framing);
}
