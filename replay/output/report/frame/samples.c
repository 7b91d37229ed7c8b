#include "replay/output/report/frame/samples.h"

#include "replay/analysis/bins/row_source.h"
#include "replay/output/report/report_pack.h"

/* A lane whose samples are being packed. */
struct lane_packer {
    const struct frame_channels *channels;
    const struct lane *lane;
    struct buffer *pack;
    int64_t before_ms;
    struct row_source *sources; /* by channel */
    ARRAY(int64_t) codes;       /* sample after sample, one for each channel */
};

static void *begin_samples(void *context, void *part, struct lane *const *lane, struct slotset *wanted)
{
    (void)part;
    const struct frame_samples *samples = context;
    const struct frame_channels *channels = samples->channels;
    const struct track_place *place =
        grid_tracks_find(&channels->tracks, lane, frame_window(&channels->request, 1));
    if (!place)
        return NULL;
    struct row_source *sources = memory_zeroed(channels->grids.count, sizeof *sources);
    for (size_t i = 0; i < channels->grids.count; i++)
        sources[i] = row_source_open(&channels->grids.items[i], 0, *lane, wanted);
    struct lane_packer *packer = memory_zeroed(1, sizeof *packer);
    *packer = (struct lane_packer){channels, *lane, &samples->packs[place->order], channels->request.from_ms,
                                   sources,  {0}};
    pack_integer(packer->pack, (int64_t)place->track);
    pack_integer(packer->pack, (*lane)->key.step);
    return packer;
}

/* EAR writes zeros for a device that the node lacks. */
static bool has_device(const struct lane *lane, const struct grid *grid)
{
    struct slotset nonzero = grid_node_slots(lane, &lane->loops.nonzero);
    int device = grid->rows->device;
    return device < 0 || slotset_has(&nonzero, grid->rows->slot) ||
           slotset_devices(&nonzero, grid->measure.scope) >> (device & 31) & 1;
}

static void pack_samples(void *state, const struct lane_block *block)
{
    struct lane_packer *packer = state;
    const struct frame_channels *channels = packer->channels;
    size_t width = channels->grids.count;
    size_t first_code = packer->codes.count;
    size_t rows[SAMPLE_BLOCK_ROWS];
    size_t count = 0;
    for (size_t row = 0; row < block->samples.rows; row++) {
        int64_t begin_ms = MAX_OF(block->samples.begin_ms[row], channels->request.from_ms);
        if (begin_ms >= block->samples.end_ms[row])
            continue;
        pack_integer(packer->pack, block->samples.end_ms[row] - begin_ms);
        pack_integer(packer->pack, begin_ms - packer->before_ms);
        packer->before_ms = block->samples.end_ms[row];
        rows[count++] = row;
        for (size_t channel = 0; channel < width; channel++)
            *ARRAY_PUSH(&packer->codes) = 0;
    }
    for (size_t channel = 0; channel < width; channel++) {
        if (!has_device(packer->lane, &channels->grids.items[channel]))
            continue;
        double room[SAMPLE_BLOCK_ROWS];
        const double *values = row_source_values(&packer->sources[channel], block, room);
        for (size_t i = 0; i < count; i++)
            packer->codes.items[first_code + i * width + channel] = pack_code(values[rows[i]], FINE_DIGITS);
    }
}

static void end_samples(void *state)
{
    struct lane_packer *packer = state;
    size_t width = packer->channels->grids.count;
    const int64_t *codes = packer->codes.items;
    pack_integer(packer->pack, 0);
    for (size_t channel = 0; channel < width; channel++)
        for (size_t at = channel; at < packer->codes.count; at += width)
            pack_integer(packer->pack, codes[at] - (at < width ? 0 : codes[at - width]));
    free(packer->codes.items);
    free(packer->sources);
    free(packer);
}

void frame_samples_plan(struct frame_samples *samples, const struct frame_channels *channels,
                        struct pass *pass)
{
    samples->channels = channels;
    samples->lane_count = channels->tracks.job->group.lane_count;
    samples->packs = memory_zeroed(samples->lane_count, sizeof *samples->packs);
    *ARRAY_PUSH(&pass->consumers) = (struct consumer){samples, .begin_lane = begin_samples,
                                                      .add_block = pack_samples, .end_lane = end_samples};
}

void frame_samples_pack(const struct frame_samples *samples, struct buffer *pack)
{
    for (size_t i = 0; i < samples->lane_count; i++)
        if (samples->packs[i].data)
            buffer_append(pack, samples->packs[i].data, samples->packs[i].size);
    pack_integer(pack, -1);
}

void frame_samples_destroy(struct frame_samples *samples)
{
    for (size_t i = 0; i < samples->lane_count; i++)
        free(samples->packs[i].data);
    free(samples->packs);
}
