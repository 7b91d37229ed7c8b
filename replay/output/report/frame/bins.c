#include "replay/output/report/frame/bins.h"

#include "replay/analysis/bins/grid_fill.h"
#include "replay/output/report/report_pack.h"

#include <math.h>

/* A heatmap on the page is some 130 pixels high, which the devices of a node share. */
enum { MOST_COLUMNS = 4800, NODE_BANDS = 128, DEVICE_BANDS = 32 };

/* Where layers are written. */
struct layer_writer {
    const struct frame_channels *channels;
    struct json *json;
    struct buffer *pack;
};

/* `node` is SIZE_MAX for the rows of all nodes. */
static struct bin_layer plan_layer(const struct frame_channels *channels, struct pass *pass, size_t columns,
                                   size_t node_bands, size_t device_bands, size_t node)
{
    struct grid_window window = frame_window(&channels->request, columns);
    struct grid *grids = memory_zeroed(channels->grids.count, sizeof *grids);
    for (size_t i = 0; i < channels->grids.count; i++) {
        grids[i] = channels->grids.items[i];
        grids[i].most_bands = grids[i].rows->device < 0 ? node_bands : device_bands;
        grids[i].keeps_weights = true;
        if (node != SIZE_MAX) {
            grids[i].first_row = grid_node_start(&grids[i], node);
            grids[i].end_row = grid_node_start(&grids[i], node + 1);
        }
    }
    grid_add_to_pass(pass, grids, channels->grids.count, window);
    return (struct bin_layer){grids, window.columns};
}

static size_t count_bands(const struct frame_channels *channels)
{
    size_t bands = 0;
    for (size_t i = 0; i < channels->grids.count; i++) {
        const struct grid *grid = &channels->grids.items[i];
        bands += MIN_OF(grid->row_count, (size_t)(grid->rows->device < 0 ? NODE_BANDS : DEVICE_BANDS));
    }
    return bands;
}

static size_t count_tracks(const struct frame_channels *channels)
{
    size_t count = 0;
    for (const struct grid_track *track = channels->tracks.items;
         track < channels->tracks.items + channels->tracks.count; track++) {
        bool wanted = false;
        for (size_t i = 0; i < track->lane_count; i++)
            wanted |= frame_wants_lane(&channels->request, track->lanes[i]);
        count += wanted;
    }
    return count;
}

/*
 * Every row gets bins as fine as there is room for. Where that is too coarse for a heatmap, half of the room
 * goes to bands of neighbouring rows instead, which are as fine in time as the screen.
 */
void frame_bins_plan(struct frame_bins *bins, const struct frame_channels *channels, struct pass *pass)
{
    *bins = (struct frame_bins){.channels = channels};
    size_t room = channels->request.most_values;
    size_t bands = count_bands(channels);
    size_t samples_per_track =
        (size_t)(frame_estimate_samples(&channels->request) / (double)count_tracks(channels)) + 1;
    bins->finest = MIN_OF(samples_per_track, (size_t)MOST_COLUMNS);
    size_t screen = MIN_OF(bins->finest, (size_t)SCREEN_COLUMNS);
    if (bands > 0 && room / channels->row_count < screen && bands * 2 <= channels->row_count) {
        bins->bands =
            plan_layer(channels, pass, MIN_OF(screen, room / 2 / bands), NODE_BANDS, DEVICE_BANDS, SIZE_MAX);
        room -= bands * bins->bands.columns;
    }
    bins->rows = plan_layer(channels, pass, MIN_OF(bins->finest, room / channels->row_count), SIZE_MAX,
                            SIZE_MAX, SIZE_MAX);
}

void frame_bins_plan_limits(struct frame_bins *bins, const struct frame_channels *channels, struct pass *pass)
{
    *bins =
        (struct frame_bins){channels, .bands = plan_layer(channels, pass, SCREEN_COLUMNS, 1, 1, SIZE_MAX)};
}

void frame_bins_choose_nodes(struct frame_bins *bins, const size_t *nodes, size_t count, struct pass *pass)
{
    const struct frame_channels *channels = bins->channels;
    for (size_t i = 0; i < count && bins->rows.grids; i++) {
        size_t columns = channels->request.most_values / 16 / channels->grids.count / count;
        if (columns > bins->rows.columns)
            bins->chosen[i] =
                plan_layer(channels, pass, MIN_OF(bins->finest, columns), SIZE_MAX, SIZE_MAX, nodes[i]);
    }
}

float frame_bins_outlier_limit(const struct frame_bins *bins, size_t channel)
{
    return (bins->bands.grids ? bins->bands : bins->rows).grids[channel].outlier_limit;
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

/* For each cell, how many of its band's rows have data, so that the page can show a node that has none. */
static void pack_row_counts(struct buffer *pack, const struct grid *grid, size_t merged)
{
    /* A row whose data stop just short of a cell's end still counts, and one that has hardly begun does not.
     */
    static const double SLACK = 0.1;
    size_t columns = grid->window.columns;
    int64_t before = 0;
    for (size_t band = 0; band < grid->band_count; band++) {
        for (size_t at = 0; at < columns; at += merged) {
            double rows = grid_rows_with_data(grid, band * columns + at, MIN_OF(merged, columns - at));
            int64_t count = (int64_t)ceil(rows - SLACK);
            pack_integer(pack, count - before);
            before = count;
        }
    }
}

static void write_layer(const struct layer_writer *writer, const struct bin_layer *layer, const char *use,
                        size_t merged, int digits)
{
    if (layer->grids)
        frame_describe_layer(writer->json, use, layer->columns, merged, digits);
    for (size_t i = 0; layer->grids && i < writer->channels->grids.count; i++)
        pack_grid(writer->pack, &layer->grids[i], merged, digits);
}

static void write_strips(const struct layer_writer *writer, const struct bin_layer *layer)
{
    frame_describe_layer(writer->json, "all", layer->columns, 1, FINE_DIGITS);
    for (size_t i = 0; i < writer->channels->grids.count; i++) {
        pack_integer(writer->pack, 1);
        pack_integer(writer->pack, 0);
        pack_integer(writer->pack, (int64_t)writer->channels->tracks.count - 1);
        pack_cells(writer->pack, layer->grids[i].strip, layer->columns, FINE_DIGITS);
    }
}

void frame_bins_write(const struct frame_bins *bins, size_t reduction, struct json *json, struct buffer *pack)
{
    const struct layer_writer writer = {bins->channels, json, pack};
    if (bins->bands.grids) {
        /* The bands are what a heatmap shows first, so they are merged one step later than the rows. */
        size_t merged = MAX_OF(reduction - 1, (size_t)1);
        write_layer(&writer, &bins->bands, "bands", merged, COARSE_DIGITS);
        for (size_t i = 0; i < bins->channels->grids.count; i++)
            pack_row_counts(pack, &bins->bands.grids[i], merged);
        write_strips(&writer, &bins->bands);
    }
    write_layer(&writer, &bins->rows, "tracks", reduction, COARSE_DIGITS);
    if (!bins->bands.grids)
        write_strips(&writer, &bins->rows);
    for (size_t i = 0; i < FRAME_MAX_CHOSEN_NODES; i++)
        write_layer(&writer, &bins->chosen[i], "chosen", 1, FINE_DIGITS);
}

static void close_layer(const struct frame_bins *bins, struct bin_layer *layer)
{
    for (size_t i = 0; layer->grids && i < bins->channels->grids.count; i++) {
        layer->grids[i].rows = NULL;
        grid_close(&layer->grids[i]);
    }
    free(layer->grids);
}

void frame_bins_destroy(struct frame_bins *bins)
{
    close_layer(bins, &bins->bands);
    close_layer(bins, &bins->rows);
    for (size_t i = 0; i < FRAME_MAX_CHOSEN_NODES; i++)
        close_layer(bins, &bins->chosen[i]);
}
