#include "replay/analysis/ledger/claims.h"

#include <math.h>

enum {
    /* What a killed application ran unseen: half a period after its last loop, and the time before its first.
     */
    UNSEEN_AFTER_KILL_S = 15,
    /* Meters count about once a second, so over less than this a reading can be off by a fifth or more. */
    BRIEF_MS = 5000,
};

static int64_t first_sample_ms(const struct lane *lane)
{
    return MAX_OF(lane->loops.blocks.items[0].first_ms, lane->start_ms);
}

static int64_t last_sample_ms(const struct lane *lane)
{
    return MIN_OF(lane->loops.blocks.items[lane->loops.blocks.count - 1].last_ms, lane->end_ms);
}

static bool samples_have_power(const struct lane *lane)
{
    const struct slotset *nonzero = &lane->loops.nonzero;
    return slotset_has(nonzero, SLOT_DC_POWER) || slotset_has(nonzero, SLOT_PCK_POWER) ||
           slotset_has(nonzero, SLOT_DRAM_POWER) || slotset_has_metric(nonzero, catalogue_at(SLOT_GPU_POWER));
}

/* Narrows a claim from the reported start and end to the time that was measured, which is finer. */
static void fit_duration(struct claim *claim, double duration_s)
{
    const struct lane *lane = claim->lane;
    int64_t span_ms = claim->end_ms - claim->begin_ms;
    int64_t length_ms = duration_s > 0 && duration_s < 1e9 ? llround(duration_s * 1000) : span_ms;
    claim->reported_s = (double)length_ms / 1000;
    claim->doubts |= length_ms < BRIEF_MS && claim->samples == SAMPLES_NONE ? DOUBT_BIT(BRIEF) : 0;
    bool holds_samples = claim->samples == SAMPLES_MEASURE && !lane->ran_repeatedly;
    if (length_ms > span_ms + CLOCK_ROUNDING_MS) {
        /* The duration is by a steady clock, so the node's was set back. */
        claim->unseen_s = (double)(length_ms - span_ms) / 1000;
        length_ms = span_ms;
    }
    claim->record_spans_it = !holds_samples || length_ms >= last_sample_ms(lane) - first_sample_ms(lane);
    if (!claim->record_spans_it) {
        /* The node's clock was set forward, and the loops are bridged over time that never was. */
        bool jumped = 2 * length_ms > span_ms && span_ms - length_ms > MOST_ROUNDING_MS + span_ms / 50;
        claim->doubts |= jumped ? DOUBT_BIT(CLOCK) : 0;
        return;
    }
    int64_t spare_ms = MAX_OF(0, span_ms - length_ms);
    claim->rounding_s = (double)MIN_OF(spare_ms, MOST_ROUNDING_MS) / 1000;
    claim->begin_ms += spare_ms <= MOST_ROUNDING_MS ? spare_ms / 2 : 0;
    if (holds_samples)
        claim->begin_ms =
            MAX_OF(claim->begin_ms, MIN_OF(last_sample_ms(lane) - length_ms, first_sample_ms(lane)));
    claim->end_ms = claim->begin_ms + length_ms;
}

static struct claim new_claim(const struct lane *lane, int64_t begin_ms, int64_t end_ms)
{
    bool has_start = begin_ms > 0;
    if (lane->untimed || begin_ms == 0)
        begin_ms = lane->start_ms;
    if (lane->untimed || end_ms < begin_ms)
        end_ms = lane->end_ms;
    return (struct claim){
        .lane = lane, .begin_ms = begin_ms, .end_ms = end_ms, .has_start = has_start, .scale = 1};
}

static void add_earl_claim(struct claims *claims, const struct lane *lane, const struct record *record,
                           const struct thresholds *thresholds)
{
    bool sampled = samples_have_power(lane);
    bool measures = sampled && !lane_is_whole_node(lane);
    struct claim claim = new_claim(lane, application_start_ms(record), application_end_ms(record));
    if (measures && !lane->ran_repeatedly) {
        claim.begin_ms = lane->start_ms;
        claim.end_ms = lane->end_ms;
    }
    claim.by_earl = true;
    claim.samples = measures ? SAMPLES_MEASURE : sampled ? SAMPLES_SHAPE : SAMPLES_NONE;
    claim.has_meter = record_number(record, SLOT_DC_POWER) > 0;
    /* The samples decide, so that a lane's energy is of one kind throughout. */
    if (measures)
        claim.has_meter = slotset_has(&lane->loops.nonzero, SLOT_DC_POWER) || claim.has_meter;
    reading_of_application(&claim.record, record, thresholds, claim.has_meter);
    claim.has_record = claim.record.total_w > 0;
    claim.uses_mpi = record_number(record, SLOT_PROCESSES) > 1 || record_number(record, SLOT_PERC_MPI) > 0;
    fit_duration(&claim, record_number(record, SLOT_ITERATION_TIME));
    if (claim.has_record || measures)
        *ARRAY_PUSH(claims) = claim;
}

static int64_t step_time_ms(const struct record *record, unsigned slot, int64_t otherwise_ms)
{
    double seconds = record_number(record, slot);
    return seconds > 0 && seconds < INT32_MAX ? (int64_t)seconds * 1000 : otherwise_ms;
}

static void add_daemon_claim(struct claims *claims, const struct lane *lane, const struct record *record,
                             const struct thresholds *thresholds, bool beside_earl)
{
    struct claim claim = new_claim(lane, step_time_ms(record, SLOT_JOB_START, application_start_ms(record)),
                                   step_time_ms(record, SLOT_JOB_END, application_end_ms(record)));
    reading_of_daemon(&claim.record, record, thresholds);
    claim.has_record = claim.record.total_w > 0;
    claim.has_meter = !(claim.record.doubts & DOUBT_BIT(PARTS_ONLY));
    claim.samples = lane_is_whole_node(lane) && samples_have_power(lane) ? SAMPLES_SHAPE : SAMPLES_NONE;
    double duration_s = record_number(record, SLOT_DAEMON_TIME);
    double earl_duration_s = record_number(record, SLOT_ITERATION_TIME);
    if (beside_earl && record_number(record, SLOT_DAEMON_DC_POWER) == record_number(record, SLOT_DC_POWER)) {
        /* EARL fills these columns itself for a step's further tasks, and then the duration is its own too.
         */
        if (!(duration_s > 0) || duration_s == earl_duration_s)
            return;
        claim.repeats_earl = true;
    }
    fit_duration(&claim, duration_s > 0 || beside_earl ? duration_s : earl_duration_s);
    if (claim.has_record)
        *ARRAY_PUSH(claims) = claim;
}

/* A claim for the samples between two times, which no record describes. */
static void add_sampled_claim(struct claims *claims, const struct lane *lane, int64_t from_ms, int64_t to_ms)
{
    if (to_ms <= from_ms)
        return;
    struct claim claim = new_claim(lane, from_ms, to_ms);
    claim.by_earl = !lane_is_whole_node(lane);
    claim.samples = SAMPLES_MEASURE;
    claim.has_meter = slotset_has(&lane->loops.nonzero, SLOT_DC_POWER);
    claim.doubts = claim.by_earl ? 0 : DOUBT_BIT(WHOLE_NODE);
    claim.unseen_s = claim.by_earl && lane->unfinished ? UNSEEN_AFTER_KILL_S : 0;
    *ARRAY_PUSH(claims) = claim;
}

/* The same where there may be none, as between two runs that kept one lane. */
static void add_claim_if_sampled(struct claims *claims, const struct lane *lane, int64_t from_ms,
                                 int64_t to_ms)
{
    int64_t first_ms = INT64_MAX;
    int64_t last_ms = 0;
    struct cursor *cursor = cursor_open_window(lane, NULL, 0, CURSOR_REAL, from_ms, to_ms);
    for (const struct sample *sample; from_ms < to_ms && (sample = cursor_next(cursor));) {
        if (sample->time_ms > from_ms + MOST_ROUNDING_MS && sample->time_ms <= to_ms) {
            first_ms = MIN_OF(first_ms, sample->begin_ms);
            last_ms = sample->time_ms;
        }
    }
    cursor_close(cursor);
    add_sampled_claim(claims, lane, first_ms, last_ms);
}

static int compare_kinds_and_times(const void *a, const void *b)
{
    const struct claim *x = a;
    const struct claim *y = b;
    return x->by_earl != y->by_earl     ? COMPARE(y->by_earl, x->by_earl)
           : x->begin_ms != y->begin_ms ? COMPARE(x->begin_ms, y->begin_ms)
                                        : COMPARE(y->end_ms, x->end_ms);
}

/* A run may be reported twice, by EARL and by the daemon. EARL's own record has the sockets' powers. */
static void drop_repeats(struct claims *claims, size_t first)
{
    if (claims->count - first < 2)
        return;
    memory_sort(claims->items + first, claims->count - first, sizeof *claims->items, compare_kinds_and_times);
    size_t kept = first + 1;
    for (const struct claim *claim = claims->items + kept; claim < claims->items + claims->count; claim++) {
        struct claim *last = &claims->items[kept - 1];
        if (claim->by_earl != last->by_earl || claim->begin_ms + CLOCK_ROUNDING_MS >= last->end_ms)
            claims->items[kept++] = *claim;
        else if (isnan(last->record.share) && !isnan(claim->record.share))
            *last = *claim;
        /* EAR 4.3 gives no start, so another run under the same key can be seen but not placed. */
        else if (fabs(claim->reported_s - last->reported_s) * 1000 > MOST_ROUNDING_MS && !claim->has_start)
            last->unseen_s += fmin(claim->reported_s, last->reported_s);
    }
    claims->count = kept;
}

static void add_unrecorded_claims(struct claims *claims, const struct lane *lane, size_t first)
{
    size_t end = first;
    while (end < claims->count && claims->items[end].samples != SAMPLES_NONE)
        end++;
    if (end == first) {
        add_sampled_claim(claims, lane, lane->start_ms, last_sample_ms(lane));
        return;
    }
    for (size_t i = first; i <= end && lane->ran_repeatedly && !lane_is_whole_node(lane); i++)
        add_claim_if_sampled(claims, lane, i > first ? claims->items[i - 1].end_ms : lane->start_ms,
                             i < end ? claims->items[i].begin_ms : lane->end_ms);
}

static void add_lane(struct claims *claims, const struct lane *lane, const struct thresholds *thresholds)
{
    size_t first = claims->count;
    struct record record;
    for (size_t i = 0; lane_application(lane, i, &record); i++) {
        bool by_earl = application_is_by_earl(lane, &record);
        /* Inside the daemon the plug-in gets EARL's values of one task only. */
        if (by_earl && !(record_number(&record, SLOT_FROM_DAEMON) > 0))
            add_earl_claim(claims, lane, &record, thresholds);
        if (!by_earl || record_number(&record, SLOT_DAEMON_DC_POWER) > 0)
            add_daemon_claim(claims, lane, &record, thresholds, by_earl);
    }
    drop_repeats(claims, first);
    if (!samples_have_power(lane))
        return;
    add_unrecorded_claims(claims, lane, first);
    memory_sort(claims->items + first, claims->count - first, sizeof *claims->items, compare_kinds_and_times);
}

static int compare_in_steps(const void *a, const void *b)
{
    const struct claim *x = *(const struct claim *const *)a;
    const struct claim *y = *(const struct claim *const *)b;
    if (x->lane->key.step != y->lane->key.step)
        return COMPARE(x->lane->key.step, y->lane->key.step);
    int order = compare_kinds_and_times(x, y);
    return order ? order : COMPARE(x, y);
}

size_t claims_step_end(const struct claims *claims, size_t first)
{
    size_t end = first;
    while (end < claims->count &&
           claims->by_step[end]->lane->key.step == claims->by_step[first]->lane->key.step)
        end++;
    return end;
}

static void withdraw(struct claim *claim)
{
    *claim = (struct claim){.lane = claim->lane,
                            .begin_ms = claim->begin_ms,
                            .end_ms = claim->begin_ms,
                            .rank = RANK_STEP,
                            .scale = 1};
}

/* The daemon measures a step once, however many lanes tell of it. Its record is better than its samples. */
static void rank_daemon_claims(struct claim **step, size_t earl_count, size_t count, bool beside_others)
{
    struct claim *last = NULL;
    for (size_t i = earl_count; i < count; i++) {
        struct claim *claim = step[i];
        bool is_batch = step_is_allocation(claim->lane->key.step);
        claim->rank = is_batch && (beside_others || earl_count > 0) ? RANK_BATCH
                      : earl_count > 0                              ? RANK_STEP
                                                                    : RANK_OWN;
        if (claim->rank != RANK_OWN && claim->has_record)
            claim->samples = SAMPLES_NONE;
        claim->doubts |= claim->repeats_earl ? DOUBT_BIT(EARL_SHARE) : 0;
        if (claim->repeats_earl && earl_count > 0) {
            if (earl_count == 1 && isnan(step[0]->record.share))
                step[0]->doubts |= DOUBT_BIT(EARL_SHARE);
            withdraw(claim);
        } else if (!last || claim->begin_ms + CLOCK_ROUNDING_MS >= last->end_ms) {
            last = claim;
        } else if (claim->has_record && !last->has_record) {
            withdraw(last);
            last = claim;
        } else {
            withdraw(claim);
        }
    }
}

void claims_gather(struct claims *claims, const struct job_node *node, const struct thresholds *thresholds)
{
    *claims = (struct claims){.first_of_lane = memory_zeroed(node->lane_count + 1, sizeof(size_t))};
    for (size_t i = 0; i < node->lane_count; i++) {
        add_lane(claims, node->lanes[i], thresholds);
        claims->first_of_lane[i + 1] = claims->count;
    }
    claims->by_step = memory_zeroed(claims->count, sizeof(struct claim *));
    for (size_t i = 0; i < claims->count; i++)
        claims->by_step[i] = &claims->items[i];
    memory_sort(claims->by_step, claims->count, sizeof(struct claim *), compare_in_steps);
    for (size_t first = 0, end; first < claims->count; first = end) {
        end = claims_step_end(claims, first);
        size_t earl_end = first;
        while (earl_end < end && claims->by_step[earl_end]->by_earl)
            earl_end++;
        rank_daemon_claims(claims->by_step + first, earl_end - first, end - first,
                           end - first < claims->count);
    }
}

void claims_destroy(struct claims *claims)
{
    free(claims->items);
    free(claims->first_of_lane);
    free(claims->by_step);
}
