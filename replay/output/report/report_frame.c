#include "replay/output/report/report_frame.h"

#include "replay/analysis/bins/grid_fill.h"
#include "replay/analysis/bins/phases.h"
#include "replay/analysis/bins/roofline.h"
#include "replay/output/report/report_pack.h"

#include <math.h>

enum { FINE_DIGITS = 5, COARSE_DIGITS = 3 };

/* A heatmap on the page is some 600 pixels by 130, which the devices of a node share. */
enum { SCREEN_COLUMNS = 600, MOST_COLUMNS = 4800, NODE_BANDS = 128, DEVICE_BANDS = 32 };
enum { PHASE_COLUMNS = 2400, VALUES_PER_POINT = 250, LEAST_POINTS = 100 };

/* The bins of all channels at one resolution. */
struct layer {
    struct grid *grids; /* NULL if the frame lacks the layer. They borrow the channels' rows */
    size_t columns;
};

struct frame {
    struct frame_request request;
    struct grid_tracks tracks;   /* the request's, with places of its own that show the wanted lanes only */
    ARRAY(struct grid) channels; /* a measure on one device each; never filled */
    size_t row_count;            /* in all channels */
    size_t finest;               /* more columns than this show nothing more */
    struct layer bands, rows, chosen[FRAME_MAX_CHOSEN_NODES];
    struct buffer *samples; /* in an exact frame, a pack for each lane of the tracks */
    struct roofline roofline;
    struct phases phases;
};

/* A lane whose samples are being packed. */
struct lane_packer {
    const struct frame *frame;
    const struct lane *lane;
    struct buffer *pack;
    int64_t before_ms;
    ARRAY(int64_t) codes; /* sample after sample, one for each channel */
};

/* A frame as it is written. */
struct frame_text {
    struct buffer pack;
    struct json *json;
};

static bool is_wanted(const struct frame_request *request, const struct lane *lane)
{
    return (!request->step || lane->key.step == request->step->id) &&
           (!request->only_node || lane->node_index == request->node) &&
           MAX_OF(request->from_ms, lane->from_ms) < MIN_OF(request->to_ms, lane->to_ms);
}

static struct grid_window window_of(const struct frame *frame, size_t columns)
{
    return (struct grid_window){frame->request.from_ms, frame->request.to_ms, MAX_OF(columns, (size_t)1)};
}

/* Tracks and rows come from all lanes, so that their numbers and bands mean the same in all frames. */
static struct frame *create_frame(const struct frame_request *request)
{
    const struct group *group = &request->tracks->job->group;
    struct frame *frame = memory_zeroed(1, sizeof *frame);
    *frame = (struct frame){.request = *request, .tracks = *request->tracks};
    frame->tracks.places = memory_zeroed(group->lane_count, sizeof *frame->tracks.places);
    for (size_t i = 0; i < group->lane_count; i++)
        if (is_wanted(request, group->lanes[i]))
            frame->tracks.places[i] = request->tracks->places[i];
    for (size_t i = 0; i < request->measure_count; i++) {
        for (size_t device = 0; device < request->measures[i].count; device++) {
            struct measure channel = request->measures[i];
            channel.slots[0] = channel.slots[device];
            channel.devices[0] = channel.devices[device];
            channel.count = 1;
            struct grid grid;
            grid_open(&grid, &frame->tracks, &channel, 1);
            frame->row_count += grid.row_count;
            if (grid.row_count > 0)
                *ARRAY_PUSH(&frame->channels) = grid;
            else
                grid_close(&grid);
        }
    }
    return frame;
}

static void close_layer(const struct frame *frame, struct layer *layer)
{
    for (size_t i = 0; layer->grids && i < frame->channels.count; i++) {
        layer->grids[i].rows = NULL;
        grid_close(&layer->grids[i]);
    }
    free(layer->grids);
}

void frame_close(struct frame *frame)
{
    close_layer(frame, &frame->bands);
    close_layer(frame, &frame->rows);
    for (size_t i = 0; i < FRAME_MAX_CHOSEN_NODES; i++)
        close_layer(frame, &frame->chosen[i]);
    for (size_t i = 0; i < frame->channels.count; i++)
        grid_close(&frame->channels.items[i]);
    for (size_t i = 0; frame->samples && i < frame->tracks.job->group.lane_count; i++)
        free(frame->samples[i].data);
    roofline_destroy(&frame->roofline);
    phases_destroy(&frame->phases);
    free(frame->samples);
    free(frame->channels.items);
    free(frame->tracks.places);
    free(frame);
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

static bool fits_exactly(const struct frame *frame)
{
    /* A sample's two times cost about as much as one value. */
    return frame_estimate_samples(&frame->request) * (double)(frame->channels.count + 1) <=
           (double)frame->request.most_values;
}

bool frame_is_exact(const struct frame_request *request)
{
    struct frame *frame = create_frame(request);
    bool exact = fits_exactly(frame);
    frame_close(frame);
    return exact;
}

static void *begin_samples(void *context, void *part, struct lane *const *lane, struct slotset *wanted)
{
    (void)part;
    const struct frame *frame = context;
    const struct track_place *place = grid_tracks_find(&frame->tracks, lane, window_of(frame, 1));
    if (!place)
        return NULL;
    for (size_t i = 0; i < frame->channels.count; i++)
        slotset_add(wanted, frame->channels.items[i].rows->slot);
    struct lane_packer *packer = memory_zeroed(1, sizeof *packer);
    *packer = (struct lane_packer){frame, *lane, &frame->samples[place->order], frame->request.from_ms, {0}};
    pack_integer(packer->pack, (int64_t)place->track);
    pack_integer(packer->pack, (*lane)->key.step);
    return packer;
}

static void pack_samples(void *state, const struct lane_block *block)
{
    struct lane_packer *packer = state;
    const struct frame *frame = packer->frame;
    const struct slotset *nonzero = &packer->lane->loops.nonzero;
    unsigned gpus = slotset_devices(nonzero, SCOPE_GPU);
    unsigned sockets = slotset_devices(nonzero, SCOPE_SOCKET);
    for (size_t row = 0; row < block->samples.rows; row++) {
        int64_t begin_ms = MAX_OF(block->samples.begin_ms[row], frame->request.from_ms);
        if (begin_ms >= block->samples.end_ms[row])
            continue;
        pack_integer(packer->pack, block->samples.end_ms[row] - begin_ms);
        pack_integer(packer->pack, begin_ms - packer->before_ms);
        packer->before_ms = block->samples.end_ms[row];
        for (size_t i = 0; i < frame->channels.count; i++) {
            /* EAR writes zeros for a device that the node lacks. */
            const struct grid *grid = &frame->channels.items[i];
            int device = grid->rows->device;
            bool exists = device < 0 || slotset_has(nonzero, grid->rows->slot) ||
                          (grid->measure.scope == SCOPE_GPU ? gpus : sockets) >> (device & 31) & 1;
            *ARRAY_PUSH(&packer->codes) =
                exists ? pack_code(block->values[grid->rows->slot][row], FINE_DIGITS) : 0;
        }
    }
}

static void end_samples(void *state)
{
    struct lane_packer *packer = state;
    size_t width = packer->frame->channels.count;
    const int64_t *codes = packer->codes.items;
    pack_integer(packer->pack, 0);
    for (size_t channel = 0; channel < width; channel++)
        for (size_t at = channel; at < packer->codes.count; at += width)
            pack_integer(packer->pack, codes[at] - (at < width ? 0 : codes[at - width]));
    free(packer->codes.items);
    free(packer);
}

/* `node` is SIZE_MAX for the rows of all nodes. */
static struct layer plan_layer(const struct frame *frame, struct pass *pass, size_t columns,
                               size_t node_bands, size_t device_bands, size_t node)
{
    struct grid_window window = window_of(frame, columns);
    struct grid *grids = memory_zeroed(frame->channels.count, sizeof *grids);
    for (size_t i = 0; i < frame->channels.count; i++) {
        grids[i] = frame->channels.items[i];
        grids[i].most_bands = grids[i].rows->device < 0 ? node_bands : device_bands;
        grids[i].keeps_weights = true;
        if (node != SIZE_MAX) {
            grids[i].first_row = grid_node_start(&grids[i], node);
            grids[i].end_row = grid_node_start(&grids[i], node + 1);
        }
    }
    grid_add_to_pass(pass, grids, frame->channels.count, window);
    return (struct layer){grids, window.columns};
}

static size_t count_bands(const struct frame *frame)
{
    size_t bands = 0;
    for (size_t i = 0; i < frame->channels.count; i++) {
        const struct grid *grid = &frame->channels.items[i];
        bands += MIN_OF(grid->row_count, (size_t)(grid->rows->device < 0 ? NODE_BANDS : DEVICE_BANDS));
    }
    return bands;
}

static size_t count_tracks(const struct frame *frame)
{
    size_t count = 0;
    for (const struct grid_track *track = frame->tracks.items;
         track < frame->tracks.items + frame->tracks.count; track++) {
        bool wanted = false;
        for (size_t i = 0; i < track->lane_count; i++)
            wanted |= is_wanted(&frame->request, track->lanes[i]);
        count += wanted;
    }
    return count;
}

/*
 * Every row gets bins as fine as there is room for. Where that is too coarse for a heatmap, half of the room
 * goes to bands of neighbouring rows instead, which are as fine in time as the screen.
 */
static void plan_bins(struct frame *frame, struct pass *pass)
{
    size_t room = frame->request.most_values;
    size_t bands = count_bands(frame);
    size_t samples_per_track =
        (size_t)(frame_estimate_samples(&frame->request) / (double)count_tracks(frame)) + 1;
    frame->finest = MIN_OF(samples_per_track, (size_t)MOST_COLUMNS);
    size_t screen = MIN_OF(frame->finest, (size_t)SCREEN_COLUMNS);
    if (room / frame->row_count < screen && bands * 2 <= frame->row_count) {
        frame->bands =
            plan_layer(frame, pass, MIN_OF(screen, room / 2 / bands), NODE_BANDS, DEVICE_BANDS, SIZE_MAX);
        room -= bands * frame->bands.columns;
    }
    frame->rows =
        plan_layer(frame, pass, MIN_OF(frame->finest, room / frame->row_count), SIZE_MAX, SIZE_MAX, SIZE_MAX);
}

struct frame *frame_open(const struct frame_request *request, struct pass *pass)
{
    struct frame *frame = create_frame(request);
    if (frame->channels.count > 0 && !fits_exactly(frame)) {
        plan_bins(frame, pass);
    } else {
        /* These grids only find the outlier limits. */
        frame->bands = plan_layer(frame, pass, SCREEN_COLUMNS, 1, 1, SIZE_MAX);
        frame->samples = memory_zeroed(frame->tracks.job->group.lane_count, sizeof *frame->samples);
        *ARRAY_PUSH(&pass->consumers) = (struct consumer){frame, .begin_lane = begin_samples,
                                                          .add_block = pack_samples, .end_lane = end_samples};
    }
    size_t points = MAX_OF(request->most_values / VALUES_PER_POINT, (size_t)LEAST_POINTS);
    roofline_add_to_pass(pass, &frame->roofline, &frame->tracks, window_of(frame, points));
    phases_add_to_pass(pass, &frame->phases, &frame->tracks, window_of(frame, PHASE_COLUMNS));
    return frame;
}

void frame_choose_nodes(struct frame *frame, const size_t *nodes, size_t count, struct pass *pass)
{
    for (size_t i = 0; i < count && !frame->samples && frame->channels.count > 0; i++) {
        size_t columns = frame->request.most_values / 16 / frame->channels.count / count;
        if (columns > frame->rows.columns)
            frame->chosen[i] =
                plan_layer(frame, pass, MIN_OF(frame->finest, columns), SIZE_MAX, SIZE_MAX, nodes[i]);
    }
}

/* `merged` of the `columns` make one bin. Where they do not divide evenly, the last bin is shorter. */
static void describe_layer(struct frame_text *text, const char *use, size_t columns, size_t merged,
                           int digits)
{
    json_open_object(text->json, NULL);
    json_text(text->json, "use", use);
    json_integer(text->json, "columns", (int64_t)((columns + merged - 1) / merged));
    json_integer(text->json, "digits", digits);
    if (columns % merged != 0)
        json_number(text->json, "widths", (double)columns / (double)merged);
    json_close(text->json);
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

static void pack_grid(struct buffer *pack, const struct grid *grid, size_t merged, int digits)
{
    size_t columns = grid->window.columns;
    ARRAY(struct grid_cell) cells = {0};
    pack_integer(pack, (int64_t)grid->band_count);
    for (size_t band = 0, before = 0; band < grid->band_count; band++) {
        size_t first = grid->rows[grid_band_start(grid, band)].track;
        size_t last = grid->rows[grid_band_start(grid, band + 1) - 1].track;
        pack_integer(pack, (int64_t)(first - before));
        pack_integer(pack, (int64_t)(last - first));
        before = last;
        for (size_t at = 0; at < columns; at += merged)
            *ARRAY_PUSH(&cells) = grid_merge_cells(grid, band * columns + at, MIN_OF(merged, columns - at));
    }
    pack_cells(pack, cells.items, cells.count, digits);
    free(cells.items);
}

static void pack_layer(struct frame_text *text, const struct frame *frame, const struct layer *layer,
                       const char *use, size_t merged, int digits)
{
    if (layer->grids)
        describe_layer(text, use, layer->columns, merged, digits);
    for (size_t i = 0; layer->grids && i < frame->channels.count; i++)
        pack_grid(&text->pack, &layer->grids[i], merged, digits);
}

static void pack_strips(struct frame_text *text, const struct frame *frame, const struct layer *layer)
{
    describe_layer(text, "all", layer->columns, 1, FINE_DIGITS);
    for (size_t i = 0; i < frame->channels.count; i++) {
        pack_integer(&text->pack, 1);
        pack_integer(&text->pack, 0);
        pack_integer(&text->pack, (int64_t)frame->tracks.count - 1);
        pack_cells(&text->pack, layer->grids[i].strip, layer->columns, FINE_DIGITS);
    }
}

/* The bands are what a heatmap shows first, so they are merged one step later than the rows. */
static void pack_bins(struct frame_text *text, const struct frame *frame, size_t reduction)
{
    pack_layer(text, frame, &frame->bands, "bands", MAX_OF(reduction - 1, (size_t)1), COARSE_DIGITS);
    if (frame->bands.grids)
        pack_strips(text, frame, &frame->bands);
    pack_layer(text, frame, &frame->rows, "tracks", reduction, COARSE_DIGITS);
    if (!frame->bands.grids)
        pack_strips(text, frame, &frame->rows);
    for (size_t i = 0; i < FRAME_MAX_CHOSEN_NODES; i++)
        pack_layer(text, frame, &frame->chosen[i], "chosen", 1, FINE_DIGITS);
}

static void describe_channels(struct json *json, const struct frame *frame)
{
    json_open_array(json, "channels");
    for (size_t i = 0; i < frame->channels.count; i++) {
        const struct grid *grid = frame->bands.grids ? &frame->bands.grids[i] : &frame->rows.grids[i];
        json_open_object(json, NULL);
        json_integer(json, "device", grid->rows->device);
        json_rounded(json, "tame_limit", grid->outlier_limit, 6);
        json_text(json, "metric", grid->measure.name);
        json_close(json);
    }
    json_close(json);
}

static void pack_roofline(struct frame_text *text, const struct frame *frame)
{
    const struct roofline *roofline = &frame->roofline;
    pack_integer(&text->pack, (int64_t)roofline->points.count);
    for (size_t i = 0; i < roofline->points.count; i++) {
        const struct roofline_point *point = &roofline->points.items[i];
        const int64_t fields[] = {(int64_t)point->track, point->lane->key.step,
                                  point->time_ms - frame->request.from_ms,
                                  pack_code(point->gflops, FINE_DIGITS), pack_code(point->gbs, FINE_DIGITS)};
        for (size_t field = 0; field < COUNT_OF(fields); field++)
            pack_integer(&text->pack, fields[field]);
    }
    json_integer(text->json, "point_digits", FINE_DIGITS);
    json_flag(text->json, "points_thinned", roofline->sample_count > roofline->points.count);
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
    const struct frame_request *request = &frame->request;
    struct frame_text text = {.json = json};
    json_open_object(json, NULL);
    json_integer(json, "from", request->from_ms);
    json_integer(json, "to", request->to_ms);
    json_integer(json, "tracks", (int64_t)frame->tracks.count);
    json_number(json, "samples", frame_estimate_samples(request));
    json_number(json, "step", request->step ? (double)request->step->id : NAN);
    describe_channels(json, frame);
    json_open_array(json, "layers");
    if (frame->samples) {
        describe_layer(&text, "samples", SCREEN_COLUMNS, 1, FINE_DIGITS);
        for (size_t i = 0; i < frame->tracks.job->group.lane_count; i++)
            if (frame->samples[i].data)
                buffer_append(&text.pack, frame->samples[i].data, frame->samples[i].size);
        pack_integer(&text.pack, -1);
    } else {
        pack_bins(&text, frame, reduction);
    }
    json_close(json);
    pack_roofline(&text, frame);
    describe_phases(json, &frame->phases);
    char *pack = pack_finish(&text.pack);
    json_text(json, "pack", pack);
    json_close(json);
    free(pack);
}

void frame_read_and_write(struct buffer *text, const struct frame_request *request,
                          struct pass_settings settings)
{
    struct pass pass = pass_of_job(request->tracks->job, settings);
    pass.from_ms = request->from_ms - 1;
    pass.to_ms = request->to_ms;
    struct frame *frame = frame_open(request, &pass);
    frame_choose_nodes(frame, &request->node, request->only_node, &pass);
    pass_run(&pass);
    frame_write(&(struct json){.text = text}, frame, 1);
    frame_close(frame);
}
