#include "replay/analysis/ledger/claim_reader.h"

#include "common/vector.h"

#include <math.h>

enum { EARL_PERIOD_MS = 10000 };

/* The lane's powers over one sample, as the ledger has them. */
struct sample_power {
    double domains_w[ENERGY_DOMAINS];
    bool is_divided; /* they are not what EAR gave */
};

static unsigned basis_of(const struct claim *claim, bool is_sample)
{
    return !claim->by_earl                                  ? BASIS_WHOLE_NODE
           : is_sample && claim->samples == SAMPLES_MEASURE ? BASIS_LOOPS
                                                            : BASIS_APPLICATIONS;
}

/* Gives out a reading for a time, in as many entries as the others on the node change. */
static void emit(struct claim_reader *reader, struct time_range range, const struct node_reading *node,
                 bool is_sample, struct sample_power *power)
{
    const struct claim_context *context = &reader->context;
    int64_t from_ms = MAX_OF(range.from_ms, context->from_ms);
    int64_t to_ms = MIN_OF(range.to_ms, context->to_ms);
    struct ledger_entry entry = {.lane = reader->claim->lane, .basis = basis_of(reader->claim, is_sample)};
    for (entry.begin_ms = from_ms; entry.begin_ms < to_ms; entry.begin_ms = entry.end_ms) {
        sharing_find(context->sharing, reader->claim, entry.begin_ms, &reader->portion);
        entry.end_ms = MIN_OF(to_ms, reader->portion.to_ms);
        if (reader->portion.of_job == 0) {
            reader->yielded_s += (double)(entry.end_ms - entry.begin_ms) / 1000;
            continue;
        }
        sharing_apply(reader->claim, &reader->portion, node, &entry);
        if (context->receive)
            context->receive(context->receiver, &entry);
        double part = (double)(entry.end_ms - entry.begin_ms) / (double)(to_ms - from_ms);
        for (unsigned domain = 0; power && domain < ENERGY_DOMAINS; domain++)
            power->domains_w[domain] += entry.domains_w[domain] * part;
        if (power)
            power->is_divided |= entry.power_w != node->reading.total_w;
    }
}

static struct node_reading record_reading(struct claim_reader *reader)
{
    const struct claim *claim = reader->claim;
    struct node_reading node = {.reading = claim->record};
    sharing_undo(reader->context.sharing, claim, claim->begin_ms, claim->end_ms, false, &reader->portion,
                 &node);
    return node;
}

void claim_add_slots(const struct claim *claim, struct slotset *slots)
{
    reading_add_slots(claim->lane, slots);
    slotset_add(slots, SLOT_WINDOW);
}

void claim_reader_open(struct claim_reader *reader, const struct claim *claim,
                       const struct claim_context *context)
{
    *reader = (struct claim_reader){.context = *context,
                                    .claim = claim,
                                    .until_ms = claim->begin_ms,
                                    .sampled = {.lowest_w = INFINITY, .lowest_share = INFINITY}};
}

/* The time that a sample covers in the claim, whatever window the block was cut to. */
static struct time_range sample_range(const struct claim *claim, const struct sample_block *samples,
                                      size_t row)
{
    return (struct time_range){MAX_OF(samples->time_ms[row] - samples->length_ms[row], claim->begin_ms),
                               MIN_OF(samples->time_ms[row], claim->end_ms)};
}

/* The interval rule lets the first sample reach back to the start, but EARL did not measure all of that. */
static void split_head(struct claim_reader *reader, double window_s, struct time_range *range)
{
    const struct claim *claim = reader->claim;
    int64_t length_ms = range->to_ms - claim->begin_ms;
    reader->sampled.window_is_recorded = window_s > 0 && window_s < 1e6;
    if (!claim->has_record || !claim->record_spans_it ||
        (!reader->sampled.window_is_recorded && length_ms <= 3 * EARL_PERIOD_MS))
        return;
    int64_t window_ms =
        reader->sampled.window_is_recorded ? llround(window_s * 1000) : cursor_first_distance_ms(claim->lane);
    if (length_ms - window_ms >
        (reader->sampled.window_is_recorded ? CLOCK_ROUNDING_MS : MAX_OF(window_ms, EARL_PERIOD_MS))) {
        range->from_ms = MAX_OF(range->from_ms, range->to_ms - window_ms);
        reader->sampled.head_ms = range->from_ms - claim->begin_ms;
    }
}

static void add_to_sums(struct sampled_power *sampled, const struct node_reading *node, double seconds)
{
    const struct reading *reading = &node->reading;
    if (sampled->covered_s == 0)
        sampled->first = *node;
    else if (sampled->second_w == 0)
        sampled->second_w = reading->total_w;
    sampled->covered_s += seconds;
    for (unsigned rate = 0; rate < RATE_COUNT; rate++)
        sampled->sums[rate] += reading->rates[rate] * seconds;
    sampled->lowest_w = MIN_OF(sampled->lowest_w, reading->total_w);
    sampled->highest_w = MAX_OF(sampled->highest_w, reading->total_w);
    sampled->lowest_share = reading->share < sampled->lowest_share ? reading->share : sampled->lowest_share;
    sampled->highest_share =
        reading->share > sampled->highest_share ? reading->share : sampled->highest_share;
    sampled->last = *node;
}

/* Takes a sample that has time in the claim, and power. */
static void add_sample(struct claim_reader *reader, const struct lane_block *block,
                       const struct readings *readings, size_t row, struct divided_powers *divided)
{
    const struct claim *claim = reader->claim;
    struct time_range range = sample_range(claim, &block->samples, row);
    struct node_reading node;
    reading_of_row(&node.reading, readings, row);
    double given_w = node.reading.total_w;
    if (claim->samples == SAMPLES_SHAPE) {
        node = record_reading(reader);
        reading_scale(&node.reading, given_w / claim->mean_sample_w);
    } else {
        if (reader->sampled.covered_s == 0 && range.from_ms == claim->begin_ms)
            split_head(reader, block->values[SLOT_WINDOW][row], &range);
        sharing_undo(reader->context.sharing, claim, range.from_ms, range.to_ms, true, &reader->portion,
                     &node);
    }
    if (range.from_ms > reader->until_ms)
        *ARRAY_PUSH(&reader->holes) = (struct time_range){reader->until_ms, range.from_ms};
    reader->until_ms = range.to_ms;
    add_to_sums(&reader->sampled, &node, (double)(range.to_ms - range.from_ms) / 1000);
    struct sample_power power = {.is_divided = node.reading.total_w != given_w};
    emit(reader, range, &node, true, &power);
    if (power.is_divided && range.to_ms > reader->context.from_ms && range.from_ms < reader->context.to_ms) {
        divided->rows |= UINT64_C(1) << row;
        memcpy(divided->domains_w[row], power.domains_w, sizeof power.domains_w);
    }
}

/* Sets of a block's rows. */
struct row_sets {
    uint64_t usable;    /* it has time in the claim, and power */
    uint64_t following; /* it begins where the row before it ends */
};

VECTORISED static struct row_sets find_row_sets(const struct claim *claim, const struct sample_block *samples,
                                                const struct readings *readings, size_t first, size_t end)
{
    vector_natural usable = {0};
    vector_natural following = {0};
    const int64_t *times_ms = samples->time_ms;
    for (size_t row = 0; row < end; row += VECTOR_WIDTH) {
        vector_mask to_ms = vector_load_integers(times_ms + row);
        vector_mask from_ms = to_ms - vector_load_integers(samples->length_ms + row);
        vector_mask before_ms = row > 0 ? vector_load_integers(times_ms + row - 1)
                                        : (vector_mask){INT64_MIN, times_ms[0], times_ms[1], times_ms[2]};
        usable |= vector_row_bits((from_ms < to_ms) & (from_ms < claim->end_ms) & (to_ms > claim->begin_ms) &
                                      (vector_load(readings->total_w + row) > 0),
                                  row);
        following |= vector_row_bits(from_ms == before_ms, row);
    }
    if (first >= end || claim->begin_ms >= claim->end_ms)
        return (struct row_sets){0};
    uint64_t rows = UINT64_MAX >> (SAMPLE_BLOCK_ROWS - (end - first)) << first;
    return (struct row_sets){vector_rows(usable) & rows, vector_rows(following)};
}

/* The end of the rows from `first` that follow the last sample without a gap, within its portion. */
static size_t find_unbroken(const struct claim_reader *reader, const struct sample_block *samples,
                            size_t first, struct row_sets sets)
{
    int64_t until_ms = reader->until_ms;
    int64_t last_ms = MIN_OF(MIN_OF(reader->claim->end_ms, reader->context.to_ms), reader->portion.to_ms);
    if (reader->claim->samples != SAMPLES_MEASURE || reader->sampled.second_w == 0 ||
        until_ms < MAX_OF(reader->context.from_ms, reader->portion.from_ms) ||
        samples->time_ms[first] - samples->length_ms[first] != until_ms)
        return first;
    uint64_t breaks = ~(sets.usable >> first & (sets.following >> first | 1));
    size_t end = breaks ? first + (size_t)__builtin_ctzll(breaks) : SAMPLE_BLOCK_ROWS;
    while (end > first && samples->time_ms[end - 1] > last_ms)
        end--;
    return end;
}

/* As add_to_sums for each row from `first`, none of them among the claim's first two. Sets the sums of these.
 */
INLINED void add_run_to_sums(struct sampled_power *sampled, const struct readings *readings, size_t first,
                             size_t count, const double *seconds, double sums[RATE_COUNT])
{
    for (unsigned rate = 0; rate < RATE_COUNT; rate++) {
        bool is_set = rate < RATE_GPU || readings->gpus >> (rate - RATE_GPU) & 1;
        sums[rate] = is_set ? vector_dot(readings->rates[rate] + first, seconds, count) : 0;
        sampled->sums[rate] += sums[rate];
    }
    sampled->lowest_w = vector_lowest(readings->total_w + first, count, sampled->lowest_w);
    sampled->highest_w = vector_highest(readings->total_w + first, count, sampled->highest_w);
    bool has_share = vector_highest(readings->share + first, count, 0) > 0;
    sampled->lowest_share = has_share ? MIN_OF(sampled->lowest_share, 1) : sampled->lowest_share;
    sampled->highest_share = has_share ? 1 : sampled->highest_share;
}

/* Sets the run's mean from its sums of each rate. */
static void average_run(struct entry_run *run, const double sums[RATE_COUNT], bool has_meter)
{
    struct ledger_entry *mean = &run->mean;
    double seconds = (double)(mean->end_ms - mean->begin_ms) / 1000;
    double gpus_j = 0;
    for (unsigned gpu = 0; gpu < WIDTH_GPU; gpu++)
        gpus_j += sums[RATE_GPU + gpu];
    mean->power_w = (sums[RATE_HOST] + gpus_j) / seconds;
    mean->domains_w[ENERGY_NODE] = has_meter ? mean->power_w : 0;
    mean->domains_w[ENERGY_PACKAGE] = sums[RATE_PACKAGE] / seconds;
    mean->domains_w[ENERGY_DRAM] = sums[RATE_DRAM] / seconds;
    mean->domains_w[ENERGY_GPU] = gpus_j / seconds;
    mean->gflops = (sums[RATE_CPU_GFLOPS] + sums[RATE_GPU_GFLOPS]) / seconds;
}

/* What add_sample does for each row from `first` to before `end`, where sharing_find_undivided holds. */
VECTORISED static void add_run(struct claim_reader *reader, const struct sample_block *samples,
                               const struct readings *readings, size_t first, size_t end, unsigned doubts)
{
    static const double zeros[SAMPLE_BLOCK_ROWS];
    const struct claim *claim = reader->claim;
    const struct claim_context *context = &reader->context;
    double seconds[SAMPLE_BLOCK_ROWS];
    double gflops[SAMPLE_BLOCK_ROWS];
    for (size_t row = first - first % VECTOR_WIDTH; row < end; row += VECTOR_WIDTH) {
        vector_store(seconds + row,
                     vector_to_reals((vector_natural)vector_load_integers(samples->length_ms + row)) / 1000);
        vector_store(gflops + row, vector_load(readings->rates[RATE_CPU_GFLOPS] + row) +
                                       vector_load(readings->rates[RATE_GPU_GFLOPS] + row));
    }
    struct entry_run run = {
        .mean = {.lane = claim->lane,
                 .begin_ms = reader->until_ms,
                 .end_ms = samples->time_ms[end - 1],
                 .step_part = 1,
                 .job_part = 1,
                 .basis = basis_of(claim, true),
                 .doubts = doubts},
        .count = end - first,
        .end_ms = samples->time_ms + first,
        .power_w = readings->total_w + first,
        .domains_w = {[ENERGY_NODE] = claim->has_meter ? readings->total_w + first : zeros,
                      [ENERGY_PACKAGE] = readings->rates[RATE_PACKAGE] + first,
                      [ENERGY_DRAM] = readings->rates[RATE_DRAM] + first,
                      [ENERGY_GPU] = readings->gpus_w + first},
        .gflops = gflops + first};
    double sums[RATE_COUNT];
    add_run_to_sums(&reader->sampled, readings, first, run.count, seconds + first, sums);
    average_run(&run, sums, claim->has_meter);
    reader->sampled.covered_s += (double)(run.mean.end_ms - run.mean.begin_ms) / 1000;
    reader->until_ms = run.mean.end_ms;
    reading_of_row(&reader->sampled.last.reading, readings, end - 1);
    sharing_undo(context->sharing, claim, reader->until_ms - samples->length_ms[end - 1], reader->until_ms,
                 true, &reader->portion, &reader->sampled.last);
    if (context->receive && context->receive_run)
        context->receive_run(context->receiver, &run);
    else if (context->receive)
        entry_run_hand_out(&run, context->receive, context->receiver);
}

void claim_reader_add(struct claim_reader *reader, const struct lane_block *block, size_t first, size_t end,
                      struct divided_powers *divided)
{
    const struct claim *claim = reader->claim;
    const struct sample_block *samples = &block->samples;
    struct readings readings;
    readings_of_block(&readings, claim->lane, block, claim->has_meter);
    struct row_sets sets = find_row_sets(claim, samples, &readings, first, end);
    if (claim->samples != SAMPLES_SHAPE)
        meter_watch_add(&reader->watch, &readings, sets.usable);
    for (size_t row = first, unbroken = first; row < end;) {
        unsigned doubts = 0;
        if (unbroken <= row)
            unbroken = find_unbroken(reader, samples, row, sets);
        size_t run_end = unbroken > row ? sharing_find_undivided(claim, &reader->portion, &readings, row,
                                                                 unbroken, &doubts)
                                        : row;
        if (run_end > row)
            add_run(reader, samples, &readings, row, run_end, doubts);
        else if (sets.usable >> row & 1)
            add_sample(reader, block, &readings, row, divided);
        row = MAX_OF(run_end, row + 1);
    }
}

static void add_samples(struct claim_reader *reader, int64_t from_ms, int64_t to_ms)
{
    struct slotset slots = {{0}};
    claim_add_slots(reader->claim, &slots);
    struct lane_feed feed = {.thresholds = reader->context.thresholds};
    struct lane_reader *lane = lane_reader_open_window(&feed, reader->claim->lane, &slots, from_ms, to_ms);
    struct divided_powers divided;
    for (const struct lane_block *block; (block = lane_reader_next(lane));) {
        divided.rows = 0;
        claim_reader_add(reader, block, 0, block->samples.rows, &divided);
    }
    lane_reader_close(lane);
}

/* `whole` has read all of the claim's samples. */
static void fill_holes(struct claim_reader *reader, const struct claim_reader *whole)
{
    const struct time_range *hole = whole->holes.items;
    const struct time_range *end = hole + whole->holes.count;
    struct node_reading record = record_reading(reader);
    struct hole_powers powers =
        holes_estimate(reader->claim, &whole->sampled, &record, whole->portion.beside_earl);
    if (hole < end && powers.head_is_apart)
        emit(reader, *hole++, &powers.head, true, NULL);
    for (; hole < end; hole++) {
        /* A record does not say how its energy was spread over the time that a window cuts. */
        struct node_reading part = powers.rest;
        if (hole->from_ms + CLOCK_ROUNDING_MS < reader->context.from_ms ||
            hole->to_ms - CLOCK_ROUNDING_MS > reader->context.to_ms)
            reading_assume(&part.reading, HELD_ERROR);
        emit(reader, *hole, &part, false, NULL);
    }
}

static void add_last_hole(struct claim_reader *reader)
{
    if (reader->until_ms < reader->claim->end_ms)
        *ARRAY_PUSH(&reader->holes) = (struct time_range){reader->until_ms, reader->claim->end_ms};
}

static bool has_hole_in_window(const struct claim_reader *reader)
{
    for (size_t i = 0; i < reader->holes.count; i++)
        if (reader->holes.items[i].to_ms > reader->context.from_ms &&
            reader->holes.items[i].from_ms < reader->context.to_ms)
            return true;
    return false;
}

/* Fills short holes at the claim's two ends from the samples beside them, and forgets them. */
static void hold_edges(struct claim_reader *reader)
{
    const struct claim *claim = reader->claim;
    size_t kept = 0;
    for (size_t i = 0; i < reader->holes.count; i++) {
        struct time_range hole = reader->holes.items[i];
        bool is_head = hole.from_ms == claim->begin_ms;
        if ((is_head || hole.to_ms == claim->end_ms) && hole.to_ms - hole.from_ms <= reader->context.held_ms)
            emit(reader, hole, is_head ? &reader->sampled.first : &reader->sampled.last, false, NULL);
        else
            reader->holes.items[kept++] = hole;
    }
    reader->holes.count = kept;
}

static void emit_closing_entry(const struct claim_reader *reader)
{
    const struct claim *claim = reader->claim;
    const struct claim_context *context = &reader->context;
    int64_t at_ms = MIN_OF(claim->end_ms, context->to_ms);
    if (at_ms <= MAX_OF(claim->begin_ms, context->from_ms))
        return;
    struct portion portion = {0};
    sharing_find(context->sharing, claim, at_ms - 1, &portion);
    /* A record says nothing of a part of its time. */
    bool is_comparable = portion.of_job == 1 && context->from_ms <= claim->begin_ms && at_ms == claim->end_ms;
    struct ledger_entry entry = {.lane = claim->lane,
                                 .begin_ms = at_ms,
                                 .end_ms = at_ms,
                                 .step_part = portion.of_step,
                                 .job_part = portion.of_job,
                                 .yielded_s = claim->rank == RANK_BATCH ? reader->yielded_s : 0,
                                 .disputed_j = holes_disputed_j(claim, &reader->sampled),
                                 .contradicted_j =
                                     is_comparable ? holes_contradicted_j(claim, &reader->sampled) : 0,
                                 .rounding_s = claim->rounding_s,
                                 .unseen_s = at_ms == claim->end_ms ? claim->unseen_s : 0};
    context->receive(context->receiver, &entry);
}

void claim_reader_close(struct claim_reader *reader)
{
    const struct claim *claim = reader->claim;
    const struct claim_context *context = &reader->context;
    add_last_hole(reader);
    bool fills_holes = context->receive && claim->has_record && claim->record_spans_it;
    bool is_cut = claim->samples == SAMPLES_MEASURE &&
                  (context->from_ms > claim->begin_ms || context->to_ms < claim->end_ms);
    if (fills_holes && is_cut && context->held_ms > 0 && reader->sampled.covered_s > 0)
        hold_edges(reader);
    if (fills_holes && has_hole_in_window(reader)) {
        /* What the record leaves for a hole depends on all the samples, also those outside the window. */
        struct claim_reader whole;
        claim_reader_open(&whole, claim,
                          &(struct claim_context){.sharing = context->sharing,
                                                  .thresholds = context->thresholds,
                                                  .from_ms = claim->begin_ms,
                                                  .to_ms = claim->end_ms});
        if (is_cut) {
            add_samples(&whole, claim->begin_ms, claim->end_ms);
            add_last_hole(&whole);
        }
        fill_holes(reader, is_cut ? &whole : reader);
        free(whole.holes.items);
    }
    if (context->receive)
        emit_closing_entry(reader);
    free(reader->holes.items);
}

void claim_read(const struct claim *claim, const struct claim_context *context)
{
    struct claim_reader reader;
    claim_reader_open(&reader, claim, context);
    int64_t from_ms = MAX_OF(claim->begin_ms, context->from_ms);
    int64_t to_ms = MIN_OF(claim->end_ms, context->to_ms);
    if (claim->samples != SAMPLES_NONE && from_ms < to_ms)
        add_samples(&reader, from_ms, to_ms);
    claim_reader_close(&reader);
}

void claim_read_record(const struct claim *claim, const struct claim_context *context)
{
    if (claim->rank != RANK_OWN) {
        struct ledger_entry entry = {.lane = claim->lane,
                                     .begin_ms = MAX_OF(claim->begin_ms, context->from_ms),
                                     .end_ms = MIN_OF(claim->end_ms, context->to_ms),
                                     .power_w = claim->whole_record_w,
                                     .step_part = 1,
                                     .job_part = 1};
        if (entry.begin_ms < entry.end_ms && claim->lane->key.app == 0)
            context->receive(context->receiver, &entry);
        return;
    }
    struct claim_reader reader;
    claim_reader_open(&reader, claim, context);
    struct node_reading node = record_reading(&reader);
    emit(&reader, (struct time_range){claim->begin_ms, claim->end_ms}, &node, false, NULL);
}

double claim_mean_sample_w(const struct claim *claim, const struct thresholds *thresholds)
{
    struct slotset slots = {{0}};
    reading_add_slots(claim->lane, &slots);
    struct lane_feed feed = {.thresholds = thresholds};
    struct lane_reader *lane =
        lane_reader_open_window(&feed, claim->lane, &slots, claim->begin_ms, claim->end_ms);
    double sum = 0;
    double covered_ms = 0;
    for (const struct lane_block *block; (block = lane_reader_next(lane));) {
        struct readings readings;
        readings_of_block(&readings, claim->lane, block, claim->has_meter);
        for (size_t row = 0; row < block->samples.rows; row++) {
            double length_ms = (double)(block->samples.end_ms[row] - block->samples.begin_ms[row]);
            sum += readings.total_w[row] > 0 ? readings.rates[RATE_HOST][row] * length_ms : 0;
            covered_ms += readings.total_w[row] > 0 ? length_ms : 0;
        }
    }
    lane_reader_close(lane);
    return covered_ms > 0 ? sum / covered_ms : 0;
}
