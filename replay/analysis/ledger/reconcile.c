#include "replay/analysis/ledger/reconcile.h"

#include "replay/analysis/ledger/claim_reader.h"

#include <math.h>

/* EARL and the daemon read one meter at different moments, and agree within the first. Past the second one is
 * wrong. */
static const double AGREEMENT = 0.03, DISAGREEMENT = 0.05;
/* An application record alone can be this much of the daemon's figure without any neighbour: see
 * holes.c. */
static const double LEAST_UNSHARED = 0.85;
/* What the daemon's record leaves is believed for a time this long, up to this many times the mean power. */
static const double LONG_REST_SHARE = 0.025, MOST_FACTOR = 5;
/* A peak in the seconds before EARL's first sample can be worth this many seconds of the usual power. */
static const double UNSEEN_PEAK_S = 10;
/* A record and the loops of a short program differ by up to this share, whether or not the loops decay. */
static const double DECAY_TOLERANCE = 0.3;
/* Rounding matters to a step of which it is more than this. */
static const double SHORT_STEP_SHARE = 0.015;

/* What some claims come to over all their time. */
struct claim_total {
    double energy_j, loops_j, unmetered_j, package_j, dram_j, covered_s;
    double assumed_j; /* by which the powers that were assumed may be off */
    unsigned doubts;
    size_t earl_count;
    bool may_be_low; /* a record and its samples disagree */
};

struct reconciliation {
    struct claims *claims;
    struct claim_context context;
    struct claim_total *totals; /* by claim */
};

static double duration_s(const struct claim *claim)
{
    return (double)(claim->end_ms - claim->begin_ms) / 1000;
}

/* The whole node's samples spread the energy of a record. If they show more, the record is a share. */
static void fit_shape(struct claim *claim, const struct thresholds *thresholds)
{
    claim->mean_sample_w = claim_mean_sample_w(claim, thresholds);
    if (claim->mean_sample_w == 0)
        claim->samples = SAMPLES_NONE;
    else if (claim->record.total_w < LEAST_UNSHARED * claim->mean_sample_w)
        claim->doubts |= claim->by_earl ? DOUBT_BIT(EARL_SHARE) : DOUBT_BIT(DAEMON_SHARE);
}

/* Without the sockets' powers, a later program's record shows whether its loops are too low by the ended
 * ones. */
static void test_decay(const struct sharing *sharing, struct claim **step, size_t count,
                       const struct thresholds *thresholds)
{
    for (size_t i = count; i-- > 1;) {
        const struct claim *claim = step[i];
        struct portion portion = {0};
        sharing_find(sharing, claim, claim->begin_ms + (claim->end_ms - claim->begin_ms) / 2, &portion);
        if (portion.decay == 1 || !claim->has_record || claim->samples != SAMPLES_MEASURE ||
            !isnan(claim->record.share))
            continue;
        double factor = claim->record.rates[RATE_HOST] / claim_mean_sample_w(claim, thresholds);
        if (!isfinite(factor))
            continue;
        /* Records without a package power are not as EARL writes them, so these must agree closely. */
        double tolerance = claim->record.rates[RATE_PACKAGE] > 0 ? DECAY_TOLERANCE : AGREEMENT / 2;
        bool decays = factor > sqrt(portion.decay) && fabs(factor / portion.decay - 1) < tolerance;
        for (size_t each = 0; each < count; each++)
            step[each]->decay = decays ? DECAY_PRESENT : DECAY_ABSENT;
        return;
    }
}

static void add_entry(void *context, const struct ledger_entry *entry)
{
    struct claim_total *total = context;
    double seconds = (double)(entry->end_ms - entry->begin_ms) / 1000;
    double energy_j = entry->power_w * seconds;
    total->energy_j += energy_j;
    total->loops_j += entry->basis & BASIS_LOOPS ? energy_j : 0;
    total->unmetered_j += entry->doubts & (DOUBT_BIT(STUCK) | DOUBT_BIT(NO_METER)) ? energy_j : 0;
    total->assumed_j += entry->doubts & DOUBT_BIT(ASSUMED) ? energy_j * entry->assumed_error : 0;
    total->package_j += entry->domains_w[ENERGY_PACKAGE] * seconds;
    total->dram_j += entry->domains_w[ENERGY_DRAM] * seconds;
    total->covered_s += seconds * entry->job_part;
    total->doubts |= entry->doubts;
}

static void read_total(const struct reconciliation *work, const struct claim *claim)
{
    struct claim_total *total = &work->totals[claim - work->claims->items];
    struct claim_context context = work->context;
    context.receiver = total;
    *total = (struct claim_total){.earl_count = claim->by_earl};
    claim_read(claim, &context);
    total->may_be_low = claim->by_earl && claim->has_record &&
                        claim->record.total_w * total->covered_s > (1 + DISAGREEMENT) * total->energy_j;
}

static bool lies_within(const struct claim *claim, const struct claim *bound)
{
    int64_t middle_ms = claim->begin_ms + (claim->end_ms - claim->begin_ms) / 2;
    return claim->rank < bound->rank && middle_ms >= bound->begin_ms && middle_ms <= bound->end_ms;
}

static struct claim_total sum_within(const struct reconciliation *work, const struct claim *bound,
                                     struct claim *const *claims, size_t count)
{
    struct claim_total sum = {0};
    for (size_t i = 0; i < count; i++) {
        const struct claim_total *total = &work->totals[claims[i] - work->claims->items];
        if (!lies_within(claims[i], bound))
            continue;
        sum.energy_j += total->energy_j;
        sum.loops_j += total->loops_j;
        sum.unmetered_j += total->unmetered_j;
        sum.assumed_j += total->assumed_j;
        sum.package_j += total->package_j;
        sum.dram_j += total->dram_j;
        sum.covered_s += total->covered_s;
        sum.doubts |= total->doubts;
        sum.earl_count += total->earl_count;
        sum.may_be_low |= total->may_be_low;
    }
    return sum;
}

/* What a bound makes of the claims within it. */
struct settlement {
    double rest_w; /* in the time that they leave */
    double scale;
    unsigned doubts, proofs;
};

static struct settlement settle(const struct claim *bound, const struct claim_total *inner, double rest_s)
{
    double mean_w = bound->record.total_w;
    double bound_j = mean_w * duration_s(bound);
    double inner_w = inner->energy_j / inner->covered_s;
    double left_j = bound_j - inner->energy_j;
    double usual_w = fmax(mean_w, inner_w);
    /* Other steps may have had some of the time, or the claims may have gaps. */
    bool is_complete =
        fabs(duration_s(bound) - rest_s - inner->covered_s) <= 3 + AGREEMENT * duration_s(bound);
    bool may_be_low = inner->may_be_low || left_j <= usual_w * (rest_s + UNSEEN_PEAK_S) ||
                      inner->doubts & DOUBT_BIT(EARL_SHARE) ||
                      (bound->rank == RANK_BATCH && inner->doubts & DOUBT_BIT(SPLIT_JOBS)) ||
                      (bound->rank == RANK_STEP && inner->earl_count > 1) ||
                      (inner->doubts & DOUBT_BIT(SPLIT_APPS) && left_j > MOST_FACTOR * usual_w * rest_s);
    /* Claims that rest on a guess are no second measurement, so the daemon's figure counts to the joule. */
    bool is_guess = inner->assumed_j > LEAST_DOUBT_SHARE * inner->energy_j;
    bool is_divided = inner->doubts & (DOUBT_BIT(SPLIT_APPS) | DOUBT_BIT(SPLIT_STEPS));
    /* The daemon's duration is in whole seconds, which in a short step is more than the rest that it leaves.
     */
    bool is_rounding =
        !is_guess && rest_s * 1000 <= CLOCK_ROUNDING_MS && rest_s > SHORT_STEP_SHARE * duration_s(bound);
    struct settlement settlement = {.rest_w = mean_w, .scale = 1};
    if (!is_complete && bound->rank == RANK_STEP)
        return settlement;
    if (is_complete && (left_j < -AGREEMENT * bound_j ||
                        (may_be_low && left_j > usual_w * (rest_s + 0.5) + AGREEMENT * bound_j))) {
        settlement.scale = (bound_j - mean_w * rest_s) / inner->energy_j;
        bool is_share =
            settlement.scale <
            (inner->loops_j > LEAST_UNSHARED * inner->energy_j ? 1 - DISAGREEMENT : LEAST_UNSHARED);
        settlement.doubts = is_share ? DOUBT_BIT(DAEMON_SHARE) : 0;
        settlement.proofs =
            DOUBT_BIT(NEIGHBOURS) | DOUBT_BIT(WHOLE_NODE) | DOUBT_BIT(MAYBE_SHARED) | DOUBT_BIT(ASSUMED);
        return settlement;
    }
    if (is_complete && left_j < 0 && (is_guess || is_divided))
        return (struct settlement){.scale = bound_j / inner->energy_j,
                                   .proofs =
                                       DOUBT_BIT(MAYBE_SHARED) | DOUBT_BIT(WHOLE_NODE) | DOUBT_BIT(ASSUMED)};
    bool is_believed =
        is_complete &&
        (rest_s >= LONG_REST_SHARE * duration_s(bound) ||
         (left_j - usual_w * rest_s > AGREEMENT * bound_j && left_j <= MOST_FACTOR * usual_w * rest_s));
    settlement.rest_w =
        rest_s > 0 ? fmin(fmax(0, left_j / rest_s), is_believed ? MOST_FACTOR * usual_w : usual_w) : 0;
    if (is_complete && left_j - settlement.rest_w * rest_s > 2 * DISAGREEMENT * bound_j)
        settlement.doubts = DOUBT_BIT(DISPUTED);
    /* On a shared node the daemon would have given the job less than the whole. */
    if (is_complete && left_j - settlement.rest_w * rest_s <= AGREEMENT * bound_j && mean_w >= 0.9 * inner_w)
        settlement.proofs = DOUBT_BIT(MAYBE_SHARED) | DOUBT_BIT(WHOLE_NODE);
    if (is_complete && fabs(left_j - usual_w * rest_s) <= AGREEMENT * bound_j)
        settlement.proofs |= DOUBT_BIT(ASSUMED);
    settlement.rest_w = is_rounding ? 0 : settlement.rest_w;
    return settlement;
}

/* A part of the record's energy that is less than its steps' is not to be believed, and gives the rest none.
 */
static double part_left_w(const struct claim *bound, unsigned rate, double inner_j, double rest_s,
                          double most_w)
{
    double left_w = (bound->record.rates[rate] * duration_s(bound) - inner_j) / rest_s;
    return left_w > 0 ? fmin(left_w, most_w) : 0;
}

static void apply_bound(const struct reconciliation *work, struct claim *bound, struct claim *const *claims,
                        size_t count)
{
    struct claim_total inner = sum_within(work, bound, claims, count);
    if (inner.doubts & DOUBT_BIT(DAEMON_STEPS) && bound->rank == RANK_BATCH)
        for (size_t i = 0; i < count; i++)
            claims[i]->proofs |= DOUBT_BIT(DAEMON_STEPS);
    if (!(inner.energy_j > 0) || !bound->has_meter || inner.doubts & DOUBT_BIT(PARTS_ONLY))
        return;
    double rest_s = work->totals[bound - work->claims->items].covered_s;
    struct settlement settlement = {.rest_w = inner.energy_j / inner.covered_s, .scale = 1};
    /* When the meter fails, the daemon reports the lowest or highest power that the node's tag allows. */
    bool is_sound =
        inner.unmetered_j <= AGREEMENT * inner.energy_j && !(bound->record.doubts & DOUBT_BIT(STUCK));
    if (is_sound)
        settlement = settle(bound, &inner, rest_s);
    for (size_t i = 0; i < count; i++) {
        if (!lies_within(claims[i], bound))
            continue;
        claims[i]->scale *= settlement.scale;
        claims[i]->doubts |= settlement.doubts;
        claims[i]->proofs |= settlement.proofs;
        if (settlement.scale != 1)
            read_total(work, claims[i]);
    }
    double rest_w = settlement.rest_w;
    struct reading rest = {.rates[RATE_HOST] = rest_w, .total_w = rest_w, .doubts = bound->record.doubts};
    rest.rates[RATE_PACKAGE] =
        part_left_w(bound, RATE_PACKAGE, inner.package_j * settlement.scale, rest_s, rest_w);
    rest.rates[RATE_DRAM] = part_left_w(bound, RATE_DRAM, inner.dram_j * settlement.scale, rest_s, rest_w);
    if (!is_sound)
        reading_assume(&rest, 1);
    bound->record = rest;
    bool is_share = inner.doubts & (DOUBT_BIT(EARL_SHARE) | DOUBT_BIT(DAEMON_SHARE));
    bound->doubts |= is_share ? DOUBT_BIT(DAEMON_SHARE) : settlement.doubts;
    read_total(work, bound);
}

static bool is_bound(const struct claim *claim, enum claim_rank rank)
{
    return claim->rank == rank && claim->has_record;
}

/* The daemon shares a node out among steps only while other jobs are on it. The batch step shows which it
 * did. */
static bool daemon_steps_exceed_batch(const struct reconciliation *work)
{
    const struct claims *claims = work->claims;
    for (const struct claim *bound = claims->items; bound < claims->items + claims->count; bound++) {
        if (!is_bound(bound, RANK_BATCH))
            continue;
        struct claim_total inner = sum_within(work, bound, claims->by_step, claims->count);
        if (inner.doubts & DOUBT_BIT(DAEMON_STEPS) &&
            inner.energy_j > (1 + DISAGREEMENT) * bound->record.total_w * duration_s(bound))
            return true;
    }
    return false;
}

static void apply_bounds(struct claims *claims, struct sharing *sharing, const struct thresholds *thresholds)
{
    struct reconciliation work = {claims,
                                  {sharing, thresholds, INT64_MIN, INT64_MAX, add_entry, NULL, NULL, 0},
                                  memory_zeroed(claims->count, sizeof *work.totals)};
    for (size_t i = 0; i < claims->count; i++)
        read_total(&work, &claims->items[i]);
    if (daemon_steps_exceed_batch(&work)) {
        sharing->daemon_gives_shares = false;
        for (size_t i = 0; i < claims->count; i++)
            read_total(&work, &claims->items[i]);
    }
    for (size_t first = 0, end; first < claims->count; first = end) {
        end = claims_step_end(claims, first);
        for (size_t i = first; i < end; i++)
            if (is_bound(claims->by_step[i], RANK_STEP))
                apply_bound(&work, claims->by_step[i], claims->by_step + first, end - first);
    }
    for (size_t i = 0; i < claims->count; i++)
        if (is_bound(&claims->items[i], RANK_BATCH))
            apply_bound(&work, &claims->items[i], claims->by_step, claims->count);
    free(work.totals);
}

void reconcile(struct claims *claims, struct sharing *sharing, const struct thresholds *thresholds)
{
    bool has_bound = false;
    for (struct claim *claim = claims->items; claim < claims->items + claims->count; claim++) {
        claim->whole_record_w = claim->record.total_w;
        if (claim->samples == SAMPLES_SHAPE)
            fit_shape(claim, thresholds);
        has_bound |= claim->rank != RANK_OWN && claim->has_record;
    }
    for (size_t first = 0, end; first < claims->count; first = end) {
        end = claims_step_end(claims, first);
        test_decay(sharing, claims->by_step + first, end - first, thresholds);
    }
    if (has_bound)
        apply_bounds(claims, sharing, thresholds);
}
