#include "replay/analysis/regions/region_bands.h"

#include "replay/analysis/regions/region_track.h"

static void add_band(struct region_bands *bands, struct region_band band)
{
    struct region_band *last = bands->bands.count > 0 ? &bands->bands.items[bands->bands.count - 1] : NULL;
    if (last && last->region == band.region && last->to_ms == band.from_ms)
        last->to_ms = band.to_ms;
    else if (band.region != REGION_UNMARKED && band.from_ms < band.to_ms)
        *ARRAY_PUSH(&bands->bands) = band;
}

static int compare_regions(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Leaves the times of the chosen ones 0. */
static void choose_colours(struct region_bands *bands, int64_t *region_ms, size_t labels)
{
    for (uint32_t region = 1; region <= labels; region++)
        bands->region_count += region_ms[region] > 0;
    while (bands->coloured_count < MIN_OF(bands->region_count, (size_t)REGION_COLOURS)) {
        uint32_t longest = 1;
        for (uint32_t region = 2; region <= labels; region++)
            longest = region_ms[region] > region_ms[longest] ? region : longest;
        region_ms[longest] = 0;
        bands->coloured[bands->coloured_count++] = longest;
    }
    memory_sort(bands->coloured, bands->coloured_count, sizeof *bands->coloured, compare_regions);
}

void region_bands_make(struct region_bands *bands, const struct job *job, int64_t from_ms, int64_t to_ms,
                       size_t most)
{
    const struct regions *regions = job->regions;
    uint32_t node = regions->spans.items->node;
    *bands = (struct region_bands){
        .node = node != REGION_ALL_NODES && job->group.node_count > 1 ? job->nodes[node] : NULL};
    struct region_track track = {0};
    region_track_move(&track, regions, node == REGION_ALL_NODES ? 0 : node);
    int64_t *region_ms = memory_zeroed(regions->labels.count + 1, sizeof *region_ms);
    REGION_TRACK_EACH (piece, &track, from_ms, to_ms) {
        region_ms[piece.region] += piece.to_ms - piece.from_ms;
        add_band(bands, (struct region_band){piece.from_ms, piece.to_ms, piece.region});
    }
    choose_colours(bands, region_ms, regions->labels.count);
    memset(region_ms, 0, (regions->labels.count + 1) * sizeof *region_ms);
    bands->reduced = bands->bands.count > most;
    bands->bands.count = bands->reduced ? 0 : bands->bands.count;
    for (int64_t part = 0; bands->reduced && part < (int64_t)most; part++) {
        struct region_band band = {from_ms + (to_ms - from_ms) * part / (int64_t)most,
                                   from_ms + (to_ms - from_ms) * (part + 1) / (int64_t)most, REGION_UNMARKED};
        band.region = region_track_main(&track, band.from_ms, band.to_ms, region_ms).region;
        add_band(bands, band);
    }
    free(region_ms);
    region_track_destroy(&track);
}

void region_bands_destroy(struct region_bands *bands)
{
    free(bands->bands.items);
}

size_t region_bands_colour(const struct region_bands *bands, uint32_t region)
{
    for (size_t i = 0; i < bands->coloured_count; i++)
        if (bands->coloured[i] == region)
            return i;
    return REGION_COLOURS;
}

const char *region_bands_name(const struct region_bands *bands, const struct job *job, size_t colour)
{
    return colour < REGION_COLOURS ? regions_label(job->regions, bands->coloured[colour]) : "other regions";
}
