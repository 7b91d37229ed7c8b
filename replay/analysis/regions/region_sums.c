#include "replay/analysis/regions/region_sums.h"

#include <math.h>

const uint16_t region_metric_slots[REGION_METRICS] = {
    SLOT_CPI, SLOT_GFLOPS, SLOT_GBS, SLOT_IO_MBS, SLOT_PERC_MPI, SLOT_AVG_CPUFREQ, SLOT_GPU_UTIL};

/* An entry with this share of its time in one region is that region's own. */
static const double NEARLY_ALL = 0.95;

/* One region within one lane. */
struct lane_region {
    double entry_s; /* in the current entry */
    double seconds, fitted_s, scatter_squares;
    double own_totals[REGION_METRICS], own_s[REGION_METRICS]; /* of its own samples */
};

struct sums_part {
    struct region_sum **sums; /* by region; NULL where the chunk has none of it */
    struct region_track track;
    struct region_fit fit;
    struct lane_region *in_lane; /* by region */
    ARRAY(uint32_t) met;         /* the regions of the current lane */
    ARRAY(struct fit_sample) samples;
    double *segments_j; /* on the current node */
    size_t *last_node;  /* by region: 1 + the last node that was in it */
};

static size_t count_regions(const struct region_sums *sums)
{
    return sums->regions->labels.count + 1;
}

static struct region_sum *sum_of(struct sums_part *part, uint32_t region)
{
    if (!part->sums[region])
        part->sums[region] = memory_zeroed(1, sizeof(struct region_sum));
    return part->sums[region];
}

/* Other entries rest on a record's mean, or on a power that was measured at another time. */
static bool is_from_sample(const struct ledger_entry *entry)
{
    return !(entry->doubts & DOUBT_BIT(ASSUMED)) && entry->power_w > 0 &&
           (entry->basis & BASIS_LOOPS || lane_is_whole_node(entry->lane));
}

/*
 * From a metric to what is fitted, and back. A sample's instructions per cycle are the mean of its regions'
 * over time, and its CPI is not.
 */
static double invert_if_cpi(size_t metric, double value)
{
    if (region_metric_slots[metric] != SLOT_CPI)
        return value;
    return value > 0 ? 1 / value : NAN;
}

/* EAR writes 0 for what it does not measure, so a metric that is 0 throughout the job is absent. */
static void read_metrics(const struct job *job, const struct lane *lane, const double *values,
                         double *metrics)
{
    enum { OF_GPUS = REGION_METRICS - 1 };
    for (size_t i = 0; i < OF_GPUS; i++)
        if (slotset_has(&job->group.nonzero, region_metric_slots[i]) && !lane_is_whole_node(lane))
            metrics[i] = invert_if_cpi(i, values[i]);
    unsigned gpus = lane->gpus.seen & lane->gpus.granted;
    double total = 0;
    for (unsigned rest = gpus; rest; rest &= rest - 1)
        total += values[OF_GPUS + __builtin_ctz(rest)];
    metrics[OF_GPUS] = gpus && !lane_is_whole_node(lane) ? total / __builtin_popcount(gpus) : NAN;
}

static void fit_lane(const struct region_sums *sums, struct sums_part *part, const struct stored_lane *lane)
{
    size_t row = 0;
    part->samples.count = 0;
    for (size_t i = 0; i < lane->timed_entries; i++) {
        const struct ledger_entry *entry = &lane->entries.items[i];
        if (!is_from_sample(entry))
            continue;
        struct fit_sample *sample = ARRAY_PUSH(&part->samples);
        *sample = (struct fit_sample){entry->begin_ms, entry->end_ms, {entry->power_w}};
        for (size_t value = 1; value < FIT_MOST_VALUES; value++)
            sample->values[value] = NAN;
        while (row < lane->samples.count && lane->samples.items[row].end_ms < entry->end_ms)
            row++;
        if (row < lane->samples.count && lane->samples.items[row].begin_ms <= entry->begin_ms)
            read_metrics(sums->store.job, lane->lane, lane->values.items + row * COUNT_OF(sums->slots),
                         sample->values + 1);
    }
    region_fit_run(&part->fit, &part->track, count_regions(sums), part->samples.items, part->samples.count);
}

static double seconds_of(struct region_piece piece)
{
    return (double)(piece.to_ms - piece.from_ms) / 1000;
}

/* Notes how a region got its part of an entry. `sample` is NULL unless the entry is one. */
static void note_split(struct sums_part *part, uint32_t region, const struct ledger_entry *entry,
                       const struct fit_sample *sample)
{
    struct lane_region *in_lane = &part->in_lane[region];
    struct region_sum *sum = sum_of(part, region);
    double seconds = in_lane->entry_s;
    double entry_s = (double)(entry->end_ms - entry->begin_ms) / 1000;
    const struct fit_group *group = region_fit_own_group(&part->fit, region);
    bool is_fitted = sample && group;
    enum region_split split = seconds >= NEARLY_ALL * entry_s ? SPLIT_DIRECT
                              : is_fitted                     ? SPLIT_FITTED
                                                              : SPLIT_BY_TIME;
    if (in_lane->seconds == 0)
        *ARRAY_PUSH(&part->met) = region;
    in_lane->seconds += seconds;
    in_lane->entry_s = 0;
    sum->split_s[split] += seconds;
    /* If its power here was off by a watt against the others', so many joules went to the wrong region. */
    double exposed_s = seconds * (1 - seconds / entry_s);
    if (is_fitted) {
        in_lane->fitted_s += split == SPLIT_FITTED ? seconds : exposed_s;
        in_lane->scatter_squares += exposed_s * exposed_s;
    } else {
        sum->error_j += 2 * part->fit.spread_w * exposed_s;
    }
    /* Time without a sample has the power of the whole application, which need not be the region's. */
    if (!sample)
        sum->error_j += (seconds - exposed_s) *
                        (group ? fabs(group->values[0] - entry->power_w) : 2 * part->fit.spread_w);
    for (size_t i = 0; sample && split == SPLIT_DIRECT && i < REGION_METRICS; i++) {
        if (isfinite(sample->values[1 + i])) {
            in_lane->own_totals[i] += invert_if_cpi(i, sample->values[1 + i]) * seconds;
            in_lane->own_s[i] += seconds;
        }
    }
}

static void scale_powers(struct ledger_entry *entry, double factor)
{
    entry->power_w *= factor;
    for (unsigned domain = 0; domain < ENERGY_DOMAINS; domain++)
        entry->domains_w[domain] *= factor;
}

/* The entry at the time that the fit found, with the same joules. The lane's start and end stay. */
static struct ledger_entry shift_entry(const struct stored_lane *lane, const struct ledger_entry *entry,
                                       int64_t shift_ms)
{
    int64_t from_ms = lane->entries.items[0].begin_ms;
    int64_t to_ms = lane->entries.items[lane->timed_entries - 1].end_ms;
    struct ledger_entry moved = *entry;
    if (entry->begin_ms > from_ms)
        moved.begin_ms = MAX_OF(from_ms, entry->begin_ms + shift_ms);
    if (entry->end_ms < to_ms)
        moved.end_ms = MIN_OF(to_ms, entry->end_ms + shift_ms);
    if (moved.begin_ms >= moved.end_ms)
        return *entry;
    double factor = (double)(entry->end_ms - entry->begin_ms) / (double)(moved.end_ms - moved.begin_ms);
    scale_powers(&moved, factor);
    moved.gflops *= factor;
    moved.overlaps_by_rounding |= factor != 1;
    return moved;
}

/* The pieces get the entry's joules in proportion to their time and their region's power, so none is lost. */
static void divide_entry(struct region_sums *sums, struct sums_part *part, const struct ledger_entry *entry,
                         const struct fit_sample *sample)
{
    double entry_s = (double)(entry->end_ms - entry->begin_ms) / 1000;
    double expected_j = 0;
    REGION_TRACK_EACH (piece, &part->track, entry->begin_ms, entry->end_ms) {
        expected_j += seconds_of(piece) * region_fit_power_w(&part->fit, piece.region);
        part->in_lane[piece.region].entry_s += seconds_of(piece);
    }
    REGION_TRACK_EACH (piece, &part->track, entry->begin_ms, entry->end_ms) {
        double factor = region_fit_power_w(&part->fit, piece.region) * entry_s / expected_j;
        struct region_sum *sum = sum_of(part, piece.region);
        struct ledger_entry cut = *entry;
        cut.begin_ms = piece.from_ms;
        cut.end_ms = piece.to_ms;
        scale_powers(&cut, factor);
        energy_add(&sum->energy, &cut);
        part->segments_j[piece.segment] += cut.power_w * seconds_of(piece);
        if (!entry->overlaps_by_rounding) {
            power_series_add(&sums->series[piece.region], cut.begin_ms, cut.end_ms, cut.power_w);
            sum->highest_w = fmax(sum->highest_w, cut.power_w);
        }
        if (part->in_lane[piece.region].entry_s > 0)
            note_split(part, piece.region, entry, sample);
    }
}

/* A metric comes from the region's own samples if those hold most of it, and else from the fit. */
static void close_region(struct sums_part *part, uint32_t region)
{
    struct lane_region *in_lane = &part->in_lane[region];
    struct region_sum *sum = sum_of(part, region);
    const struct fit_group *group = region_fit_own_group(&part->fit, region);
    if (group)
        sum->error_j += hypot(group->error_w * in_lane->fitted_s,
                              2 * part->fit.scatter_w * sqrt(in_lane->scatter_squares));
    for (size_t i = 0; i < REGION_METRICS; i++) {
        bool is_own = in_lane->own_s[i] >= in_lane->seconds / 2;
        double mean = is_own  ? in_lane->own_totals[i] / in_lane->own_s[i]
                      : group ? invert_if_cpi(i, group->values[1 + i])
                              : NAN;
        if (!isfinite(mean))
            continue;
        bool is_percentage = strcmp(catalogue_at(region_metric_slots[i])->unit, "%") == 0;
        sum->metrics[i].total += fmin(fmax(mean, 0), is_percentage ? 100 : INFINITY) * in_lane->seconds;
        sum->metrics[i].seconds += in_lane->seconds;
    }
    *in_lane = (struct lane_region){0};
}

/* EAR cuts a lane's start and end down to whole seconds, so its last second may be counted at its start. */
static void doubt_last_second(struct sums_part *part, const struct ledger_entry *first,
                              const struct ledger_entry *last)
{
    uint32_t region = region_track_first(&part->track, last->end_ms - 1, last->end_ms).region;
    if (region != region_track_first(&part->track, first->begin_ms, first->end_ms).region)
        sum_of(part, region)->error_j += last->power_w;
}

static void add_lane(struct region_sums *sums, struct sums_part *part, const struct stored_lane *lane)
{
    fit_lane(sums, part, lane);
    const struct fit_sample *sample = part->samples.items;
    for (size_t i = 0; i < lane->entries.count; i++) {
        const struct ledger_entry *entry = &lane->entries.items[i];
        if (i < lane->timed_entries) {
            struct ledger_entry moved = shift_entry(lane, entry, part->fit.shift_ms);
            divide_entry(sums, part, &moved, is_from_sample(entry) ? sample++ : NULL);
        } else {
            uint32_t last = region_track_first(&part->track, entry->end_ms - 1, entry->end_ms).region;
            energy_add(&sum_of(part, last)->energy, entry);
        }
    }
    if (lane->timed_entries > 0)
        doubt_last_second(part, lane->entries.items, &lane->entries.items[lane->timed_entries - 1]);
    while (part->met.count > 0)
        close_region(part, part->met.items[--part->met.count]);
}

/* The time in which the job held the node, with or without records. */
static void add_node_time(const struct job *job, struct sums_part *part, size_t node,
                          const struct stored_lane *lanes, size_t count)
{
    for (const struct run *run = job->runs.items; run < job->runs.items + job->runs.count; run++) {
        bool held = false;
        for (size_t i = 0; i < count; i++)
            held |= lanes[i].lane->from_ms < run->to_ms && lanes[i].lane->to_ms > run->from_ms;
        int64_t from_ms = MAX_OF(run->from_ms, job->group.from_ms);
        REGION_TRACK_EACH (piece, &part->track, from_ms,
                           held ? MIN_OF(run->to_ms, job->group.to_ms) : from_ms) {
            struct region_sum *sum = sum_of(part, piece.region);
            sum->node_s += seconds_of(piece);
            sum->nodes += part->last_node[piece.region] != node + 1;
            part->last_node[piece.region] = node + 1;
        }
    }
}

static void add_covers(struct sums_part *part)
{
    const struct region_track *track = &part->track;
    double before_j = 0;
    for (size_t i = 0; i < track->segments.count; i++) {
        double own_j = part->segments_j[i];
        part->segments_j[i] = before_j;
        before_j += own_j;
    }
    for (const struct region_cover *cover = track->covers.items;
         cover < track->covers.items + track->covers.count; cover++)
        sum_of(part, cover->region)->inclusive_j +=
            part->segments_j[cover->end] - part->segments_j[cover->first];
}

static void add_node(void *context, void *own, size_t node, const struct stored_lane *lanes, size_t count)
{
    struct region_sums *sums = context;
    struct sums_part *part = own;
    if (!part->sums) {
        part->sums = memory_zeroed(count_regions(sums), sizeof(struct region_sum *));
        part->last_node = memory_zeroed(count_regions(sums), sizeof *part->last_node);
    }
    region_track_move(&part->track, sums->regions, node);
    part->in_lane = memory_zeroed(count_regions(sums), sizeof *part->in_lane);
    part->segments_j = memory_zeroed(part->track.segments.count, sizeof *part->segments_j);
    for (size_t i = 0; i < count; i++)
        add_lane(sums, part, &lanes[i]);
    add_node_time(sums->store.job, part, node, lanes, count);
    add_covers(part);
    for (uint32_t region = 1; region < count_regions(sums); region++)
        if (part->track.counts[region] > 0)
            sum_of(part, region)->count = MAX_OF(sum_of(part, region)->count, part->track.counts[region]);
    free(part->segments_j);
    free(part->in_lane);
}

/* Nodes run the same program, so their errors are taken to point the same way. */
static void merge_sum(struct region_sum *sum, const struct region_sum *other)
{
    energy_merge(&sum->energy, &other->energy);
    sum->inclusive_j += other->inclusive_j;
    sum->error_j += other->error_j;
    for (size_t i = 0; i < REGION_SPLITS; i++)
        sum->split_s[i] += other->split_s[i];
    sum->node_s += other->node_s;
    sum->highest_w = fmax(sum->highest_w, other->highest_w);
    sum->count = MAX_OF(sum->count, other->count);
    sum->nodes += other->nodes;
    for (size_t i = 0; i < REGION_METRICS; i++) {
        sum->metrics[i].total += other->metrics[i].total;
        sum->metrics[i].seconds += other->metrics[i].seconds;
    }
}

static void finish_part(void *context, void *own)
{
    struct region_sums *sums = context;
    struct sums_part *part = own;
    for (size_t region = 0; region < count_regions(sums); region++) {
        if (part->sums[region])
            merge_sum(&sums->items[region], part->sums[region]);
        free(part->sums[region]);
    }
    region_track_destroy(&part->track);
    region_fit_destroy(&part->fit);
    free(part->sums);
    free(part->last_node);
    free(part->met.items);
    free(part->samples.items);
}

void region_sums_add_to_pass(struct region_sums *sums, const struct regions *regions, struct pass *pass)
{
    *sums = (struct region_sums){.regions = regions};
    sums->items = memory_zeroed(count_regions(sums), sizeof *sums->items);
    sums->series = memory_zeroed(count_regions(sums), sizeof *sums->series);
    for (size_t i = 0; i < COUNT_OF(sums->slots); i++) {
        size_t metric = MIN_OF(i, (size_t)REGION_METRICS - 1);
        sums->slots[i] = (uint16_t)(region_metric_slots[metric] + i - metric);
    }
    sums->store = (struct lane_store){.slots = sums->slots,
                                      .slot_count = COUNT_OF(sums->slots),
                                      .context = sums,
                                      .part_bytes = sizeof(struct sums_part),
                                      .receive = add_node,
                                      .finish_part = finish_part};
    lane_store_add_to_pass(&sums->store, pass);
}

void region_sums_destroy(struct region_sums *sums)
{
    for (size_t i = 0; i < count_regions(sums); i++)
        power_series_destroy(&sums->series[i]);
    free(sums->series);
    free(sums->items);
}
