#include "replay/analysis/ledger/holes.h"

#include <math.h>

/* The longest that EARL takes to start measuring, unless it looks for a loop. */
enum { SHORT_HEAD_MS = 6000 };

/*
 * How well an application record agrees with the loops. On a shared node EARL rounds to whole seconds, and
 * the record's means of the GPUs can be some seconds' worth below what its DC power holds for them.
 */
static const double RECORD_NOISE = 0.01, SHARED_RECORD_NOISE = 0.06, SHARED_GPU_NOISE = 0.1;
/* Samples that cover this much of a claim leave its record little room to differ. */
static const double MOSTLY = 0.8;
/* What is left of a record's energy is believed for holes this long, if it is within these factors of the
 * samples. */
static const double LONG_HOLE_SHARE = 0.025, LEAST_FACTOR = 0.1, MOST_FACTOR = 5;

static double sampled_j(const struct sampled_power *sampled)
{
    double sum_j = sampled->sums[RATE_HOST];
    for (unsigned gpu = 0; gpu < WIDTH_GPU; gpu++)
        sum_j += sampled->sums[RATE_GPU + gpu];
    return sum_j;
}

/* The power that the record leaves for `hole_s`, if it is a mean over those and the samples' seconds. */
static struct reading left_by_record(const struct sampled_power *sampled, const struct reading *record,
                                     double hole_s)
{
    struct reading left = sampled->last.reading;
    double total_w = 0;
    double gpus_w = 0;
    for (unsigned rate = 0; rate < RATE_COUNT; rate++) {
        double value = (record->rates[rate] * (sampled->covered_s + hole_s) - sampled->sums[rate]) / hole_s;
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
static bool record_is_comparable(const struct claim *claim, const struct sampled_power *sampled)
{
    double share = claim->record.share;
    if (isnan(share))
        return isinf(sampled->lowest_share) || sampled->lowest_share == 1;
    return share == 1 || (sampled->lowest_share > 0.9 * share && sampled->highest_share < 1.1 * share);
}

/*
 * How far a share's record may be off, as for the whole node. Its power takes in the whole GPUs, so their
 * part of the noise grows as the share is undone. A share that is not known, or is more, is taken as a half.
 */
static double shared_noise_w(const struct reading *record)
{
    double host_w = record->rates[RATE_HOST];
    return SHARED_RECORD_NOISE * host_w +
           SHARED_GPU_NOISE * (record->total_w - host_w) / fmin(record->share, 0.5);
}

/*
 * Where EARL shares the node out, a record's power is its joules over whole seconds, rounded down. So up to a
 * second's joules of what it leaves for the holes beyond the last sample's power may never have been used.
 */
static void doubt_whole_seconds(struct reading *left, const struct sampled_power *sampled,
                                const struct reading *record, double hole_s)
{
    double excess_w = left->total_w - sampled->last.reading.total_w;
    if (sampled->lowest_share < 1 && excess_w > 0)
        reading_assume(left, fmin(excess_w, record->total_w / hole_s) / left->total_w);
}

/* The power in the holes: what the record leaves for them where that can be told from its noise. */
static struct node_reading estimate_rest(const struct claim *claim, const struct sampled_power *sampled,
                                         const struct reading *record, double hole_s, bool beside_earl)
{
    struct node_reading node = sampled->last;
    if (!record_is_comparable(claim, sampled)) {
        reading_assume(&node.reading, HELD_ERROR);
        return node;
    }
    struct reading left = left_by_record(sampled, record, hole_s);
    double span_s = sampled->covered_s + hole_s;
    bool is_shared = record->share < 1 || (isnan(record->share) && beside_earl);
    double noise_j = (is_shared ? shared_noise_w(record) : RECORD_NOISE * record->total_w) * span_s;
    double power_w = MIN_OF(MAX_OF(left.total_w, sampled->lowest_w), sampled->highest_w);
    bool is_beyond_noise = fabs(left.total_w - power_w) * hole_s > noise_j;
    bool is_believable = hole_s >= LONG_HOLE_SHARE * span_s &&
                         left.total_w >= LEAST_FACTOR * sampled->lowest_w &&
                         left.total_w <= MOST_FACTOR * sampled->highest_w;
    if (is_believable && (is_beyond_noise || !is_shared)) {
        node.reading = left;
        doubt_whole_seconds(&node.reading, sampled, record, hole_s);
        return node;
    }
    if (is_shared && !is_beyond_noise) {
        /* What may be the record's noise may also be a change, as far as the samples show such changes. */
        double held_w = node.reading.total_w;
        reading_assume(&node.reading,
                       fmin(fabs(left.total_w - held_w), sampled->highest_w - sampled->lowest_w) / held_w);
        return node;
    }
    reading_scale(&node.reading, power_w / node.reading.total_w);
    if (is_beyond_noise)
        reading_assume(&node.reading, HELD_ERROR);
    return node;
}

/*
 * EARL throws away what it measured while it looked for a loop, over 20 s of an MPI program, and its record
 * is the mean of the rest. Where no window is recorded, that shows in the record agreeing with the rest.
 */
static bool record_lacks_head(const struct claim *claim, const struct sampled_power *sampled,
                              const struct reading *record, double other_hole_s)
{
    if (!sampled->window_is_recorded && !claim->uses_mpi)
        return false;
    if (sampled->window_is_recorded && other_hole_s >= LONG_HOLE_SHARE * sampled->covered_s)
        return true;
    double rest_j = record->total_w * (sampled->covered_s + other_hole_s);
    double left_j = rest_j - sampled_j(sampled);
    return left_j >= sampled->lowest_w * other_hole_s - RECORD_NOISE * rest_j &&
           left_j <= sampled->highest_w * other_hole_s + RECORD_NOISE * rest_j;
}

/* The first sample's power, held back. If the next differs, it may have been changing twice as much before.
 */
static struct node_reading estimate_head(const struct sampled_power *sampled, const struct reading *record)
{
    struct node_reading head = sampled->first;
    double next_w = sampled->second_w > 0 ? sampled->second_w : record->total_w;
    reading_assume(&head.reading, 2 * fabs(next_w - head.reading.total_w) / head.reading.total_w);
    return head;
}

struct hole_powers holes_estimate(const struct claim *claim, const struct sampled_power *sampled,
                                  const struct node_reading *record, bool beside_earl)
{
    struct hole_powers powers = {.rest = *record};
    if (sampled->covered_s == 0 || claim->samples != SAMPLES_MEASURE)
        return powers;
    struct sampled_power known = *sampled;
    double hole_s = (double)(claim->end_ms - claim->begin_ms) / 1000 - known.covered_s;
    double head_s = (double)known.head_ms / 1000;
    bool is_short = known.head_ms <= SHORT_HEAD_MS;
    powers.head_is_apart =
        head_s > 0 && (is_short || record_lacks_head(claim, &known, &record->reading, hole_s - head_s));
    if (powers.head_is_apart) {
        powers.head = estimate_head(&known, &record->reading);
        hole_s -= head_s;
        /* A few seconds hardly move the record's mean, so the total is left to be the record's. */
        for (unsigned rate = 0; is_short && rate < RATE_COUNT; rate++)
            known.sums[rate] += powers.head.reading.rates[rate] * head_s;
        known.covered_s += is_short ? head_s : 0;
    }
    if (hole_s > 0)
        powers.rest = estimate_rest(claim, &known, &record->reading, hole_s, beside_earl);
    return powers;
}

double holes_disputed_j(const struct claim *claim, const struct sampled_power *sampled)
{
    double span_s = (double)(claim->end_ms - claim->begin_ms) / 1000;
    double excess_w = claim->record.total_w - sampled->highest_w;
    bool is_disputed = claim->has_record && claim->samples == SAMPLES_MEASURE && claim->scale == 1 &&
                       isnan(claim->record.share) && sampled->covered_s > MOSTLY * span_s &&
                       excess_w > (1 - MOSTLY) * claim->record.total_w &&
                       claim->record.total_w < MOST_FACTOR * sampled->highest_w;
    return is_disputed ? excess_w * sampled->covered_s : 0;
}

double holes_contradicted_j(const struct claim *claim, const struct sampled_power *sampled)
{
    /* The daemon's record settles it, and one far above all samples has taken in an impossible reading. */
    if (!claim->has_record || claim->samples != SAMPLES_MEASURE || !claim->record_spans_it ||
        claim->proofs & DOUBT_BIT(ASSUMED) || claim->record.share < 1 ||
        claim->record.total_w >= MOST_FACTOR * sampled->highest_w)
        return 0;
    double span_s = (double)(claim->end_ms - claim->begin_ms) / 1000;
    double left_j = claim->record.total_w * span_s - sampled_j(sampled);
    double difference_j =
        fmax(-left_j, left_j - MOST_FACTOR * sampled->highest_w * (span_s - sampled->covered_s));
    return difference_j > SHARED_RECORD_NOISE * sampled_j(sampled) ? difference_j : 0;
}
