/* What the rows of a grid are, and which grids are worth showing. */
#include "replay/analysis/bins/grid.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* EAR cuts starts and ends to whole seconds, so lanes that follow each other can seem to overlap. */
enum { OVERLAP_SLACK_MS = 1000 };

struct placed_lane {
    const struct lane *lane;
    size_t index; /* among the job's lanes */
    size_t track; /* within its node */
};

static int compare_placed(const void *a, const void *b)
{
    const struct placed_lane *x = a;
    const struct placed_lane *y = b;
    if (x->lane->node_index != y->lane->node_index)
        return COMPARE(x->lane->node_index, y->lane->node_index);
    if (x->track != y->track)
        return COMPARE(x->track, y->track);
    if (x->lane->start_ms != y->lane->start_ms)
        return COMPARE(x->lane->start_ms, y->lane->start_ms);
    if (x->lane->key.step != y->lane->key.step)
        return COMPARE(x->lane->key.step, y->lane->key.step);
    return COMPARE(x->lane->key.app, y->lane->key.app);
}

/* Gives each of a node's lanes the first track that is free, and returns the number of tracks. */
static size_t pack_lanes(struct placed_lane *lanes, size_t count)
{
    ARRAY(int64_t) ends_ms = {0};
    size_t whole_node_track = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        const struct lane *lane = lanes[i].lane;
        size_t track = 0;
        while (track < ends_ms.count && ends_ms.items[track] > lane->start_ms + OVERLAP_SLACK_MS)
            track++;
        /* A node's whole-node samples are dealt out among its steps, so that no two have the same time. */
        if (lane_is_whole_node(lane))
            track = whole_node_track = whole_node_track == SIZE_MAX ? track : whole_node_track;
        if (track == ends_ms.count)
            *ARRAY_PUSH(&ends_ms) = 0;
        ends_ms.items[track] = MAX_OF(ends_ms.items[track], lane->end_ms);
        lanes[i].track = track;
    }
    free(ends_ms.items);
    memory_sort(lanes, count, sizeof *lanes, compare_placed);
    return MAX_OF(ends_ms.count, (size_t)1);
}

/* Whether the track holds all that its node did in one step, and nothing else. */
static bool is_whole_step(const struct grid_track *track, const struct placed_lane *lanes, size_t count,
                          size_t number)
{
    for (size_t i = 0; i < count; i++)
        if ((lanes[i].lane->key.step == track->lanes[0]->key.step) != (lanes[i].track == number))
            return false;
    return true;
}

static char *label_track(const struct grid_track *track, const char *node, const struct placed_lane *lanes,
                         size_t count, size_t number)
{
    const struct lane_key *key = &track->lanes[0]->key;
    if (is_whole_step(track, lanes, count, number))
        return text_format("%s step %s", node, step_name(key->step).text);
    if (track->lane_count == 1 && key->app != 0)
        return text_format("%s app %" PRIu64, node, key->app);
    return number == 0 ? text_copy(node) : text_format("%s #%zu", node, number + 1);
}

/* Adds the tracks of one node, whose lanes go to `stored`. */
static void add_node(struct grid_tracks *tracks, size_t node_index, struct placed_lane *lanes, size_t count,
                     const struct lane **stored)
{
    size_t track_count = pack_lanes(lanes, count);
    char *node = text_printable(tracks->job->nodes[node_index], false);
    for (size_t number = 0, at = 0; number < track_count; number++) {
        struct grid_track *track = &tracks->items[tracks->count++];
        *track = (struct grid_track){.node_index = node_index, .lanes = stored + at};
        for (; at < count && lanes[at].track == number; at++) {
            track->lanes[track->lane_count++] = lanes[at].lane;
            tracks->places[lanes[at].index] =
                (struct track_place){true, tracks->count - 1, (size_t)(stored + at - tracks->lanes)};
        }
        track->label = track_count > 1 && track->lane_count > 0
                           ? label_track(track, node, lanes, count, number)
                           : text_copy(node);
    }
    free(node);
}

static bool has_own_gpu_numbers(const struct lane *lane)
{
    for (unsigned gpu = 0; gpu < WIDTH_GPU; gpu++)
        if (lane->gpus.seen >> gpu & 1 && lane->gpus.devices[gpu] != gpu)
            return true;
    return false;
}

struct slotset grid_node_slots(const struct lane *lane, const struct slotset *slots)
{
    if (!has_own_gpu_numbers(lane))
        return *slots;
    struct slotset renumbered = {{0}};
    SLOTSET_EACH (slot, slots) {
        const struct metric *metric = catalogue_at(slot);
        if (metric->scope != SCOPE_GPU)
            slotset_add(&renumbered, slot);
        else if (lane->gpus.seen >> (slot - metric->slot) & 1)
            slotset_add(&renumbered, metric->slot + (unsigned)lane->gpus.devices[slot - metric->slot]);
    }
    return renumbered;
}

bool grid_lane_slot(const struct lane *lane, unsigned node_slot, unsigned *slot)
{
    const struct metric *metric = catalogue_at(node_slot);
    *slot = node_slot;
    if (metric->scope != SCOPE_GPU || !has_own_gpu_numbers(lane))
        return true;
    for (unsigned gpu = 0; gpu < WIDTH_GPU; gpu++) {
        *slot = metric->slot + gpu;
        if (lane->gpus.seen >> gpu & 1 && lane->gpus.devices[gpu] == node_slot - metric->slot)
            return true;
    }
    return false;
}

static void add_slots(struct grid_tracks *tracks, const struct lane *lane)
{
    struct slotset present = grid_node_slots(lane, &lane->loops.present);
    struct slotset nonzero = grid_node_slots(lane, &lane->loops.nonzero);
    slotset_merge(&tracks->present, &present);
    slotset_merge(&tracks->nonzero, &nonzero);
}

void grid_tracks_open(struct grid_tracks *tracks, const struct job *job)
{
    const struct group *group = &job->group;
    *tracks = (struct grid_tracks){.job = job,
                                   .items = memory_zeroed(group->lane_count, sizeof *tracks->items),
                                   .lanes = memory_zeroed(group->lane_count, sizeof(struct lane *)),
                                   .places = memory_zeroed(group->lane_count, sizeof *tracks->places)};
    struct placed_lane *placed = memory_zeroed(group->lane_count, sizeof *placed);
    size_t count = 0;
    for (size_t i = 0; i < group->lane_count; i++)
        if (group->lanes[i]->loops.count > 0)
            placed[count++] = (struct placed_lane){group->lanes[i], i, 0};
    for (size_t i = 0; i < count; i++)
        add_slots(tracks, placed[i].lane);
    memory_sort(placed, count, sizeof *placed, compare_placed);
    for (size_t node = 0, first = 0, end = 0; node < group->node_count; node++, first = end) {
        while (end < count && placed[end].lane->node_index == node)
            end++;
        add_node(tracks, node, placed + first, end - first, tracks->lanes + first);
    }
    free(placed);
}

void grid_tracks_close(struct grid_tracks *tracks)
{
    for (size_t i = 0; i < tracks->count; i++)
        free(tracks->items[i].label);
    free(tracks->items);
    free(tracks->lanes);
    free(tracks->places);
    *tracks = (struct grid_tracks){0};
}

const struct track_place *grid_tracks_find(const struct grid_tracks *tracks, struct lane *const *lane,
                                           struct grid_window window)
{
    const struct track_place *place = &tracks->places[lane - tracks->job->group.lanes];
    bool within = MAX_OF(window.from_ms, (*lane)->from_ms) < MIN_OF(window.to_ms, (*lane)->to_ms);
    return place->shown && within ? place : NULL;
}

/* A bit for each of the measure's slots whose device has any value other than zero. */
static unsigned existing_slots(const struct measure *measure, const struct slotset *nonzero)
{
    unsigned devices = slotset_devices(nonzero, measure->scope);
    unsigned slots = 0;
    for (size_t i = 0; i < measure->count; i++)
        if (slotset_has(nonzero, measure->slots[i]) ||
            (measure->devices[i] < WIDTH_GPU && devices >> measure->devices[i] & 1))
            slots |= 1U << i;
    return slots;
}

static unsigned slots_in(const struct measure *measure, const struct slotset *set)
{
    unsigned slots = 0;
    for (size_t i = 0; i < measure->count; i++)
        slots |= (unsigned)slotset_has(set, measure->slots[i]) << i;
    return slots;
}

static bool has_devices(const struct measure *measure)
{
    return measure->scope == SCOPE_SOCKET || measure->scope == SCOPE_GPU;
}

/* A bit for each of the measure's slots that gets rows. */
static unsigned choose_slots(struct grid *grid)
{
    const struct measure *measure = &grid->measure;
    const struct grid_tracks *tracks = grid->tracks;
    unsigned present = slots_in(measure, &tracks->present);
    if (!has_devices(measure))
        return present;
    unsigned existing = present & existing_slots(measure, &tracks->nonzero);
    unsigned nonzero = slots_in(measure, &tracks->nonzero);
    /* That no GPU was ever used is worth a picture. */
    if (nonzero == 0)
        return existing;
    unsigned chosen = nonzero;
    for (size_t i = 0; i < measure->count; i++) {
        unsigned device = measure->devices[i];
        if (!((existing & ~nonzero) >> i & 1) || device >= WIDTH_GPU)
            continue;
        if (measure->scope == SCOPE_GPU && slotset_has(&tracks->nonzero, SLOT_GPU_POWER + device))
            chosen |= 1U << i;
        else
            grid->hidden |= 1U << device;
    }
    return chosen;
}

void grid_open(struct grid *grid, const struct grid_tracks *tracks, const struct measure *measure,
               size_t most_bands)
{
    *grid = (struct grid){.tracks = tracks, .measure = *measure, .most_bands = most_bands};
    unsigned chosen = choose_slots(grid);
    grid->rows = memory_zeroed(tracks->count * (size_t)__builtin_popcount(chosen), sizeof *grid->rows);
    for (size_t at = 0; at < tracks->count; at++) {
        const struct grid_track *track = &tracks->items[at];
        unsigned existing = track->lane_count == 0 || !has_devices(measure) ? chosen : 0;
        for (size_t i = 0; i < track->lane_count && (chosen & ~existing); i++) {
            struct slotset nonzero = grid_node_slots(track->lanes[i], &track->lanes[i]->loops.nonzero);
            existing |= existing_slots(measure, &nonzero);
        }
        for (size_t i = 0; i < measure->count; i++)
            if ((chosen & existing) >> i & 1)
                grid->rows[grid->row_count++] =
                    (struct grid_row){at, has_devices(measure) ? measure->devices[i] : -1, measure->slots[i]};
    }
    grid->end_row = grid->row_count;
}

void grid_close(struct grid *grid)
{
    free(grid->rows);
    free(grid->cells);
    free(grid->weights);
    free(grid->strip);
    *grid = (struct grid){0};
}

bool grid_has_rows(const struct grid_tracks *tracks, const struct measure *measure)
{
    struct grid grid;
    grid_open(&grid, tracks, measure, 1);
    bool has_rows = grid.row_count > 0;
    grid_close(&grid);
    return has_rows;
}

size_t grid_band_start(const struct grid *grid, size_t band)
{
    size_t rows = grid->end_row - grid->first_row;
    return grid->first_row + (band == 0 ? 0 : (band * rows + grid->band_count - 1) / grid->band_count);
}

size_t grid_row_band(const struct grid *grid, size_t row)
{
    return (row - grid->first_row) * grid->band_count / (grid->end_row - grid->first_row);
}

void grid_extend_range(const struct grid *grid, enum aggregate aggregate, double *min, double *max)
{
    float low = INFINITY;
    float high = -INFINITY;
    for (size_t i = 0; i < grid->band_count * grid->window.columns; i++) {
        float value = grid->cells[i].value[aggregate];
        if (!isnan(value) && !grid_is_outlier(grid, grid->cells[i])) {
            low = MIN_OF(low, value);
            high = MAX_OF(high, value);
        }
    }
    if (low <= high) {
        *min = fmin(*min, low);
        *max = fmax(*max, high);
    }
}

char *grid_row_label(const struct grid *grid, size_t row)
{
    const char *track = grid->tracks->items[grid->rows[row].track].label;
    if (grid->rows[row].device < 0)
        return text_copy(track);
    return text_format("%s %s %d", track, measure_device_name(&grid->measure), grid->rows[row].device);
}

static bool track_shows(const struct grid_track *track, const struct lane *lane, bool or_its_step)
{
    for (size_t i = 0; i < track->lane_count; i++)
        if (track->lanes[i] == lane || (or_its_step && track->lanes[i]->key.step == lane->key.step))
            return true;
    return lane->loops.count == 0;
}

size_t grid_node_start(const struct grid *grid, size_t node_index)
{
    size_t row = 0;
    for (size_t high = grid->row_count; row < high;) {
        size_t middle = row + (high - row) / 2;
        if (grid->tracks->items[grid->rows[middle].track].node_index < node_index)
            row = middle + 1;
        else
            high = middle;
    }
    return row;
}

bool grid_find_rows(const struct grid *grid, const struct lane *lane, int gpu, size_t *first, size_t *end)
{
    const struct grid_track *tracks = grid->tracks->items;
    size_t row = grid_node_start(grid, lane->node_index);
    /* Any application of the step may be the one that saw the GPU. */
    bool by_gpu = gpu >= 0 && grid->measure.scope == SCOPE_GPU;
    *first = *end = 0;
    for (; row < grid->row_count && tracks[grid->rows[row].track].node_index == lane->node_index; row++) {
        if (!track_shows(&tracks[grid->rows[row].track], lane, by_gpu) ||
            (by_gpu && grid->rows[row].device != gpu))
            continue;
        *first = *end == 0 ? row : *first;
        *end = row + 1;
    }
    return *end > 0;
}

static bool has_idle_gpus_only(const struct group *group)
{
    const struct metric *use = catalogue_at(SLOT_GPU_UTIL);
    return slotset_has_metric(&group->nonzero, catalogue_at(SLOT_GPU_POWER)) &&
           slotset_has_metric(&group->present, use) && !slotset_has_metric(&group->nonzero, use);
}

size_t grid_choose_metrics(const struct job *job, const struct metric *metrics[GRID_MAX_OVERVIEW])
{
    /* The most useful first, each with a substitute for jobs that lack it. */
    static const uint16_t preferred[][2] = {
        {SLOT_DC_POWER, SLOT_PCK_POWER}, {SLOT_AVG_CPUFREQ, SLOT_DEF_FREQ},
        {SLOT_GPU_POWER, SLOT_GPU_FREQ}, {SLOT_GPU_UTIL, SLOT_DCGM_SM_ACTIVE},
        {SLOT_CPI, SLOT_CPU_UTIL},       {SLOT_GBS, SLOT_DRAM_POWER},
        {SLOT_PERC_MPI, SLOT_PERC_MPI},  {SLOT_GFLOPS, SLOT_GPU_GFLOPS},
        {SLOT_IO_MBS, SLOT_IO_MBS},      {SLOT_TEMPERATURE, SLOT_GPU_TEMPERATURE},
    };
    const struct slotset *nonzero = &job->group.nonzero;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(preferred) && count < GRID_MAX_OVERVIEW; i++) {
        const struct metric *metric = catalogue_at(preferred[i][0]);
        if (!slotset_has_metric(nonzero, metric))
            metric = catalogue_at(preferred[i][1]);
        if (slotset_has_metric(nonzero, metric))
            metrics[count++] = metric;
        else if (preferred[i][0] == SLOT_GPU_UTIL && has_idle_gpus_only(&job->group))
            metrics[count++] = catalogue_at(SLOT_GPU_UTIL);
    }
    if (count > 0)
        return count;
    for (const struct metric *metric = catalogue; metric->scope != SCOPE_EXTRA; metric++)
        if (count < GRID_MAX_OVERVIEW && metric_is_measured(metric) && slotset_has_metric(nonzero, metric))
            metrics[count++] = metric;
    return count;
}
