#include "replay/analysis/ledger/claim_reader.h"

#include "common/vector.h"

#include <math.h>

/* EARL's period, and the longest that it takes to start measuring unless it looks for a loop. */
enum { PERIOD_MS = 10000, SHORT_HEAD_MS = 6000 };

/*
 * How well an application record agrees with the loops. On a shared node EARL rounds to whole seconds, and
 * undoing its share magnifies that, the more so beside GPUs.
 */
static const double RECORD_NOISE = 0.01, SHARED_RECORD_NOISE = 0.06, SHARED_GPU_RECORD_NOISE = 0.12;
/* By this share a power may be off that is held on for a time which nothing else tells about. */
static const double HELD_ERROR = 1.0 / 3;
/* Samples that cover this much of a claim leave its record little room to differ. */
static const double MOSTLY = 0.8;
/* What is left of a record's energy is believed for holes this long, if it is within these factors of the
 * samples. */
static const double LONG_HOLE_SHARE = 0.025, LEAST_FACTOR = 0.1, MOST_FACTOR = 5;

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
                                    .lowest_w = INFINITY,
                                    .lowest_share = INFINITY};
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
    reader->window_is_recorded = window_s > 0 && window_s < 1e6;
    if (!claim->has_record || !claim->record_spans_it ||
        (!reader->window_is_recorded && length_ms <= 3 * PERIOD_MS))
        return;
    int64_t window_ms =
        reader->window_is_recorded ? llround(window_s * 1000) : cursor_first_distance_ms(claim->lane);
    if (length_ms - window_ms >
        (reader->window_is_recorded ? CLOCK_ROUNDING_MS : MAX_OF(window_ms, PERIOD_MS))) {
        range->from_ms = MAX_OF(range->from_ms, range->to_ms - window_ms);
        reader->head_ms = range->from_ms - claim->begin_ms;
    }
}

static void add_to_sums(struct claim_reader *reader, const struct node_reading *node, double seconds)
{
    const struct reading *reading = &node->reading;
    if (reader->covered_s == 0)
        reader->first = *node;
    else if (reader->second_w == 0)
        reader->second_w = reading->total_w;
    reader->covered_s += seconds;
    for (unsigned rate = 0; rate < RATE_COUNT; rate++)
        reader->sums[rate] += reading->rates[rate] * seconds;
    reader->lowest_w = MIN_OF(reader->lowest_w, reading->total_w);
    reader->highest_w = MAX_OF(reader->highest_w, reading->total_w);
    reader->lowest_share = reading->share < reader->lowest_share ? reading->share : reader->lowest_share;
    reader->highest_share = reading->share > reader->highest_share ? reading->share : reader->highest_share;
    reader->last = *node;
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
        if (reader->covered_s == 0 && range.from_ms == claim->begin_ms)
            split_head(reader, block->values[SLOT_WINDOW][row], &range);
        sharing_undo(reader->context.sharing, claim, range.from_ms, range.to_ms, true, &reader->portion,
                     &node);
    }
    if (range.from_ms > reader->until_ms)
        *ARRAY_PUSH(&reader->holes) = (struct time_range){reader->until_ms, range.from_ms};
    reader->until_ms = range.to_ms;
    add_to_sums(reader, &node, (double)(range.to_ms - range.from_ms) / 1000);
    struct sample_power power = {.is_divided = node.reading.total_w != given_w};
    emit(reader, range, &node, true, &power);
    if (power.is_divided && range.to_ms > reader->context.from_ms && range.from_ms < reader->context.to_ms) {
        divided->rows |= UINT64_C(1) << row;
        memcpy(divided->domains_w[row], power.domains_w, sizeof power.domains_w);
    }
}

/* The end of the rows from `first` that follow the last sample without a gap, within its portion. */
static size_t find_unbroken(const struct claim_reader *reader, const struct sample_block *samples,
                            size_t first, uint64_t usable)
{
    int64_t until_ms = reader->until_ms;
    int64_t last_ms = MIN_OF(MIN_OF(reader->claim->end_ms, reader->context.to_ms), reader->portion.to_ms);
    size_t row = first;
    if (reader->claim->samples != SAMPLES_MEASURE || reader->second_w == 0 ||
        until_ms < MAX_OF(reader->context.from_ms, reader->portion.from_ms))
        return first;
    while (row < samples->rows && usable >> row & 1 && samples->time_ms[row] <= last_ms &&
           samples->time_ms[row] - samples->length_ms[row] == until_ms)
        until_ms = samples->time_ms[row++];
    return row;
}

/* As add_to_sums for each row from `first`, none of them among the claim's first two. Sets the sums of these.
 */
VECTORISED static void add_run_to_sums(struct claim_reader *reader, const struct readings *readings,
                                       size_t first, size_t count, const double *seconds,
                                       double sums[RATE_COUNT])
{
    for (unsigned rate = 0; rate < RATE_COUNT; rate++) {
        bool is_set = rate < RATE_GPU || readings->gpus >> (rate - RATE_GPU) & 1;
        sums[rate] = is_set ? vector_dot(readings->rates[rate] + first, seconds, count) : 0;
        reader->sums[rate] += sums[rate];
    }
    double lowest_w = reader->lowest_w;
    double highest_w = reader->highest_w;
    bool has_share = false;
    for (size_t row = first; row < first + count; row++) {
        lowest_w = MIN_OF(lowest_w, readings->total_w[row]);
        highest_w = MAX_OF(highest_w, readings->total_w[row]);
        has_share |= readings->share[row] > 0;
    }
    reader->lowest_w = lowest_w;
    reader->highest_w = highest_w;
    reader->lowest_share = has_share ? MIN_OF(reader->lowest_share, 1) : reader->lowest_share;
    reader->highest_share = has_share ? 1 : reader->highest_share;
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
static void add_run(struct claim_reader *reader, const struct sample_block *samples,
                    const struct readings *readings, size_t first, size_t end, unsigned doubts)
{
    static const double zeros[SAMPLE_BLOCK_ROWS];
    const struct claim *claim = reader->claim;
    const struct claim_context *context = &reader->context;
    double seconds[SAMPLE_BLOCK_ROWS];
    double gflops[SAMPLE_BLOCK_ROWS];
    for (size_t row = first; row < end; row++) {
        seconds[row] = (double)samples->length_ms[row] / 1000;
        gflops[row] = readings->rates[RATE_CPU_GFLOPS][row] + readings->rates[RATE_GPU_GFLOPS][row];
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
    add_run_to_sums(reader, readings, first, run.count, seconds + first, sums);
    average_run(&run, sums, claim->has_meter);
    reader->covered_s += (double)(run.mean.end_ms - run.mean.begin_ms) / 1000;
    reader->until_ms = run.mean.end_ms;
    reading_of_row(&reader->last.reading, readings, end - 1);
    sharing_undo(context->sharing, claim, reader->until_ms - samples->length_ms[end - 1], reader->until_ms,
                 true, &reader->portion, &reader->last);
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
    uint64_t usable = 0;
    for (size_t row = first; row < end; row++) {
        struct time_range range = sample_range(claim, samples, row);
        usable |= (uint64_t)(range.from_ms < range.to_ms && readings.total_w[row] > 0) << row;
    }
    if (claim->samples != SAMPLES_SHAPE)
        meter_watch_add(&reader->watch, &readings, usable);
    for (size_t row = first, unbroken = first; row < end;) {
        unsigned doubts = 0;
        if (unbroken <= row)
            unbroken = find_unbroken(reader, samples, row, usable);
        size_t run_end = unbroken > row ? sharing_find_undivided(claim, &reader->portion, &readings, row,
                                                                 unbroken, &doubts)
                                        : row;
        if (run_end > row)
            add_run(reader, samples, &readings, row, run_end, doubts);
        else if (usable >> row & 1)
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

/* The power that the record leaves for `hole_s`, if it is a mean over those and the samples' seconds. */
static struct reading left_by_record(const struct claim_reader *reader, const struct reading *record,
                                     double hole_s)
{
    struct reading left = reader->last.reading;
    double total_w = 0;
    double gpus_w = 0;
    for (unsigned rate = 0; rate < RATE_COUNT; rate++) {
        double value = (record->rates[rate] * (reader->covered_s + hole_s) - reader->sums[rate]) / hole_s;
        left.rates[rate] = fmax(0, value);
        total_w += rate == RATE_HOST || rate >= RATE_GPU ? value : 0;
        gpus_w += rate >= RATE_GPU ? left.rates[rate] : 0;
    }
    left.rates[RATE_HOST] = total_w - gpus_w;
    left.total_w = total_w;
    return left;
}

/* Whether the record's mean can be set against the samples'. A share that changed cannot be undone in a mean.
 */
static bool record_is_comparable(const struct claim_reader *reader)
{
    double share = reader->claim->record.share;
    if (isnan(share))
        return isinf(reader->lowest_share) || reader->lowest_share == 1;
    return share == 1 || (reader->lowest_share > 0.9 * share && reader->highest_share < 1.1 * share);
}

/* The power in the holes: what the record leaves for them where that can be told from its noise. */
static struct node_reading estimate_holes(const struct claim_reader *reader, const struct reading *record,
                                          double hole_s)
{
    struct node_reading node = reader->last;
    if (!record_is_comparable(reader)) {
        reading_assume(&node.reading, HELD_ERROR);
        return node;
    }
    struct reading left = left_by_record(reader, record, hole_s);
    double span_s = reader->covered_s + hole_s;
    bool is_shared = record->share < 1 || (isnan(record->share) && reader->portion.beside_earl);
    double noise = !is_shared                       ? RECORD_NOISE
                   : reader->claim->lane->gpus.seen ? SHARED_GPU_RECORD_NOISE
                                                    : SHARED_RECORD_NOISE;
    double noise_j = noise * record->total_w * span_s;
    double power_w = MIN_OF(MAX_OF(left.total_w, reader->lowest_w), reader->highest_w);
    bool is_beyond_noise = fabs(left.total_w - power_w) * hole_s > noise_j;
    bool is_believable = hole_s >= LONG_HOLE_SHARE * span_s &&
                         left.total_w >= LEAST_FACTOR * reader->lowest_w &&
                         left.total_w <= MOST_FACTOR * reader->highest_w;
    if (is_believable && (is_beyond_noise || !is_shared)) {
        node.reading = left;
        return node;
    }
    if (is_shared && !is_beyond_noise)
        return node;
    reading_scale(&node.reading, power_w / node.reading.total_w);
    if (is_beyond_noise)
        reading_assume(&node.reading, HELD_ERROR);
    return node;
}

/*
 * EARL throws away what it measured while it looked for a loop, over 20 s of an MPI program, and its record
 * is the mean of the rest. Where no window is recorded, that shows in the record agreeing with the rest.
 */
static bool record_lacks_head(const struct claim_reader *reader, const struct reading *record,
                              double other_hole_s)
{
    if (!reader->window_is_recorded && !reader->claim->uses_mpi)
        return false;
    if (reader->window_is_recorded && other_hole_s >= LONG_HOLE_SHARE * reader->covered_s)
        return true;
    double sampled_j = reader->sums[RATE_HOST];
    for (unsigned gpu = 0; gpu < WIDTH_GPU; gpu++)
        sampled_j += reader->sums[RATE_GPU + gpu];
    double rest_j = record->total_w * (reader->covered_s + other_hole_s);
    double left_j = rest_j - sampled_j;
    return left_j >= reader->lowest_w * other_hole_s - RECORD_NOISE * rest_j &&
           left_j <= reader->highest_w * other_hole_s + RECORD_NOISE * rest_j;
}

/* The first sample's power, held back. If the next differs, it may have been changing twice as much before.
 */
static struct node_reading estimate_head(const struct claim_reader *reader, const struct reading *record)
{
    struct node_reading head = reader->first;
    double next_w = reader->second_w > 0 ? reader->second_w : record->total_w;
    reading_assume(&head.reading, 2 * fabs(next_w - head.reading.total_w) / head.reading.total_w);
    return head;
}

/* `whole` has read all of the claim's samples. */
static void fill_holes(struct claim_reader *reader, struct claim_reader *whole)
{
    const struct time_range *hole = whole->holes.items;
    const struct time_range *end = hole + whole->holes.count;
    struct node_reading node = record_reading(reader);
    if (whole->covered_s > 0 && reader->claim->samples == SAMPLES_MEASURE) {
        double hole_s = (double)(reader->claim->end_ms - reader->claim->begin_ms) / 1000 - whole->covered_s;
        double head_s = (double)whole->head_ms / 1000;
        bool is_short = whole->head_ms <= SHORT_HEAD_MS;
        if (hole < end && head_s > 0 &&
            (is_short || record_lacks_head(whole, &node.reading, hole_s - head_s))) {
            struct node_reading head = estimate_head(whole, &node.reading);
            emit(reader, *hole++, &head, true, NULL);
            hole_s -= head_s;
            /* A few seconds hardly move the record's mean, so the total is left to be the record's. */
            for (unsigned rate = 0; is_short && rate < RATE_COUNT; rate++)
                whole->sums[rate] += head.reading.rates[rate] * head_s;
            whole->covered_s += is_short ? head_s : 0;
        }
        if (hole < end)
            node = estimate_holes(whole, &node.reading, hole_s);
    }
    for (; hole < end; hole++) {
        /* A record does not say how its energy was spread over the time that a window cuts. */
        struct node_reading part = node;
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

/* Without the sockets' powers, a record far above its samples is all that shows that these are a share. */
static double disputed_j(const struct claim_reader *reader)
{
    const struct claim *claim = reader->claim;
    double span_s = (double)(claim->end_ms - claim->begin_ms) / 1000;
    double excess_w = claim->record.total_w - reader->highest_w;
    bool is_disputed = claim->has_record && claim->samples == SAMPLES_MEASURE && claim->scale == 1 &&
                       isnan(claim->record.share) && reader->covered_s > MOSTLY * span_s &&
                       excess_w > (1 - MOSTLY) * claim->record.total_w &&
                       claim->record.total_w < MOST_FACTOR * reader->highest_w;
    return is_disputed ? excess_w * reader->covered_s : 0;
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
    struct ledger_entry entry = {.lane = claim->lane,
                                 .begin_ms = at_ms,
                                 .end_ms = at_ms,
                                 .step_part = portion.of_step,
                                 .job_part = portion.of_job,
                                 .yielded_s = claim->rank == RANK_BATCH ? reader->yielded_s : 0,
                                 .disputed_j = disputed_j(reader),
                                 .rounding_s = claim->rounding_s,
                                 .unseen_s = at_ms == claim->end_ms ? claim->unseen_s : 0};
    context->receive(context->receiver, &entry);
}

void claim_reader_close(struct claim_reader *reader)
{
    const struct claim *claim = reader->claim;
    const struct claim_context *context = &reader->context;
    add_last_hole(reader);
    if (context->receive && claim->has_record && claim->record_spans_it && has_hole_in_window(reader)) {
        /* What the record leaves for a hole depends on all the samples, also those outside the window. */
        struct claim_reader whole;
        claim_reader_open(
            &whole, claim,
            &(struct claim_context){.sharing = context->sharing, .thresholds = context->thresholds});
        bool is_cut = claim->samples == SAMPLES_MEASURE &&
                      (context->from_ms > claim->begin_ms || context->to_ms < claim->end_ms);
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
