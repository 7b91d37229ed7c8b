#include "replay/fleet/ranking.h"

#include "replay/fleet/cluster/hdbscan.h"
#include "replay/fleet/median.h"

#include <math.h>

/* The median of fewer jobs would mean little. */
enum { LEAST_RANKED = 3 };

/* Idle and full load lie about this far apart, so jobs that behave alike on like nodes differ by less. */
static const double most_power_ratio = 3;

const struct unranked_term unranked_terms[UNRANKED_COUNT] = {
    [UNRANKED_IMPLAUSIBLE] = {"implausible", "has implausible values", "with implausible values"},
    [UNRANKED_LITTLE_IO] = {"little-io", "has too little timed I/O for its rate to mean anything",
                            "with too little timed I/O"},
    [UNRANKED_LITTLE_ARITHMETIC] =
        {"little-arithmetic", "does too little arithmetic, and no work on a GPU, to be ranked by either",
         "with next to no arithmetic or GPU work"},
    [UNRANKED_NO_ENERGY] = {"no-energy", "has no measured energy", "without measured energy"},
    [UNRANKED_SHARE] = {"share", "has only a modelled share of a node's energy",
                        "with a modelled share of a node"},
    [UNRANKED_SHARED_NODE] = {"shared-node", "ran on a shared node, and its energy takes in any neighbours",
                              "on shared nodes"},
    [UNRANKED_INCOMPLETE] = {"incomplete", "used more energy than was recorded, by an unknown amount",
                             "with an incomplete energy"},
    [UNRANKED_NOISE] = {"no-cluster", "is in no cluster", "in no cluster"},
    [UNRANKED_OTHER_WORK] = {"other-work", "does another kind of work than most of its cluster",
                             "with another kind of work than their cluster"},
    [UNRANKED_OTHER_QUALITY] = {"other-quality", "was not measured in the same way as most of its cluster",
                                "measured in another way than their cluster"},
    [UNRANKED_OTHER_POWER] = {"other-power",
                              "ran at a node power so far from its cluster's that the hardware or the sensor "
                              "must be another",
                              "with a node power far from their cluster's"},
    [UNRANKED_FEW] = {"few", "is in a cluster with too few comparable jobs", "with too few comparable jobs"},
};

enum unranked ranking_obstacle(const struct fleet_jobs *fleet_jobs, size_t index)
{
    const struct fleet_job *job = &fleet_jobs->jobs.items[index];
    if (fleet_jobs->settings.measures.by_io)
        return job->does_work[MEASURE_IO] ? UNRANKED_NOT : UNRANKED_LITTLE_IO;
    enum efficiency_measure own = measures_own(job);
    if (job->implausible)
        return UNRANKED_IMPLAUSIBLE;
    if (own == MEASURE_NONE)
        return UNRANKED_LITTLE_ARITHMETIC;
    if (!(job->energy_j > 0) || isnan(job->efficiencies[own]))
        return UNRANKED_NO_ENERGY;
    if (job->sharing == QUALITY_SHARED_NODE)
        return UNRANKED_SHARED_NODE;
    /* Sums of parts all lack the same thing. Any other lower bound lacks an amount of its own. */
    if (job->quality == QUALITY_LOWER_BOUND && job->basis == ENERGY_OF_NODE)
        return UNRANKED_INCOMPLETE;
    return job->sharing == QUALITY_SHARE ? UNRANKED_SHARE : UNRANKED_NOT;
}

struct placement ranking_begin(const struct fleet_jobs *fleet_jobs, size_t job, int32_t cluster)
{
    enum unranked why = ranking_obstacle(fleet_jobs, job);
    if (why == UNRANKED_NOT && cluster == HDBSCAN_NOISE)
        why = UNRANKED_NOISE;
    return (struct placement){cluster, why, 0, NAN, NAN, NAN, NAN};
}

struct candidate {
    const struct fleet_job *job;
    struct placement *placement;
};

/* The jobs of a cluster that may yet be ranked. */
struct candidates {
    struct candidate *items;
    size_t count, capacity;
};

/* The last candidate takes its place, so go through them backwards. */
static void drop(struct candidates *candidates, size_t at, enum unranked why)
{
    candidates->items[at].placement->unranked = why;
    candidates->items[at] = candidates->items[--candidates->count];
}

/* The first of the highest counts. */
static size_t commonest(const size_t *counts, size_t length)
{
    size_t best = 0;
    for (size_t i = 1; i < length; i++)
        best = counts[i] > counts[best] ? i : best;
    return best;
}

/* The first whose kind of work at least half of the jobs do. */
static enum efficiency_measure choose_measure(const struct fleet_job *jobs, const uint32_t *members,
                                              size_t count)
{
    for (enum efficiency_measure measure = MEASURE_FLOPS; measure < MEASURE_NONE; measure++) {
        size_t judged = 0;
        size_t working = 0;
        for (size_t i = 0; i < count; i++) {
            const struct fleet_job *job = &jobs[members[i]];
            judged += job->does_work[measure] || !job->implausible;
            working += job->does_work[measure];
        }
        if (working > 0 && 2 * working >= judged)
            return measure;
    }
    return MEASURE_NONE;
}

static size_t energy_class(const struct fleet_job *job)
{
    return (size_t)job->quality * ENERGY_BASIS_COUNT + job->basis;
}

static void keep_like_quality(struct candidates *candidates)
{
    size_t counts[QUALITY_COUNT * ENERGY_BASIS_COUNT] = {0};
    for (size_t i = 0; i < candidates->count; i++)
        counts[energy_class(candidates->items[i].job)]++;
    size_t chosen = commonest(counts, COUNT_OF(counts));
    for (size_t i = candidates->count; i-- > 0;)
        if (energy_class(candidates->items[i].job) != chosen)
            drop(candidates, i, UNRANKED_OTHER_QUALITY);
}

static void keep_like_power(struct candidates *candidates)
{
    ARRAY(double) powers = {0};
    for (size_t i = 0; i < candidates->count; i++) {
        const struct fleet_job *job = candidates->items[i].job;
        if (job->basis != ENERGY_WITHOUT_CPUS && isfinite(job->host_power_w))
            *ARRAY_PUSH(&powers) = job->host_power_w;
    }
    double median_w = median_of(powers.items, powers.count);
    free(powers.items);
    for (size_t i = candidates->count; i-- > 0 && median_w > 0;) {
        double ratio = candidates->items[i].job->host_power_w / median_w;
        if (ratio > most_power_ratio || ratio < 1 / most_power_ratio)
            drop(candidates, i, UNRANKED_OTHER_POWER);
    }
}

static int compare_efficiencies(const void *a, const void *b)
{
    return COMPARE(((const struct candidate *)b)->placement->efficiency,
                   ((const struct candidate *)a)->placement->efficiency);
}

/* Returns the median. */
static double place(struct candidates *candidates, enum efficiency_measure measure)
{
    struct candidate *sorted = candidates->items;
    size_t count = candidates->count;
    for (size_t i = 0; i < count; i++)
        sorted[i].placement->efficiency = sorted[i].job->efficiencies[measure];
    memory_sort(sorted, count, sizeof *sorted, compare_efficiencies);
    double median =
        sorted[(count - 1) / 2].placement->efficiency / 2 + sorted[count / 2].placement->efficiency / 2;
    for (size_t first = 0, end = 0; first < count; first = end) {
        double efficiency = sorted[first].placement->efficiency;
        while (end < count && sorted[end].placement->efficiency == efficiency)
            end++;
        double beaten = (double)(count - end) + (double)(end - first - 1) / 2;
        double saved = fmax(1 - efficiency / median, 0);
        for (size_t i = first; i < end; i++) {
            struct placement *placement = sorted[i].placement;
            placement->rank = (uint32_t)first + 1;
            placement->percentile = 100 * beaten / (double)(count - 1);
            if (measure == MEASURE_IO)
                placement->saving_s = sorted[i].job->io_time_s * saved;
            else
                placement->saving_j = sorted[i].job->energy_j * saved;
        }
    }
    return median;
}

/* Ranks the members that are unranked only for the reason `admitted`. False if too few are comparable. */
static bool rank_members(const struct fleet_job *jobs, const uint32_t *members, size_t count,
                         enum unranked admitted, struct placement *placements, struct ranking *ranking)
{
    enum efficiency_measure measure = choose_measure(jobs, members, count);
    struct candidates candidates = {0};
    for (size_t i = 0; i < count; i++) {
        struct candidate candidate = {&jobs[members[i]], &placements[members[i]]};
        if (candidate.placement->unranked != admitted)
            continue;
        if (measure != MEASURE_NONE && candidate.job->efficiencies[measure] > 0)
            *ARRAY_PUSH(&candidates) = candidate;
        else
            candidate.placement->unranked = UNRANKED_OTHER_WORK;
    }
    if (measure != MEASURE_IO) {
        keep_like_quality(&candidates);
        keep_like_power(&candidates);
    }
    bool enough = candidates.count >= LEAST_RANKED;
    if (enough) {
        *ranking = (struct ranking){.measure = measure,
                                    .quality = admitted == UNRANKED_SHARE ? QUALITY_SHARE
                                                                          : candidates.items[0].job->quality};
        ranking->median = place(&candidates, measure);
    }
    for (size_t i = 0; i < candidates.count; i++)
        candidates.items[i].placement->unranked = enough ? UNRANKED_NOT : UNRANKED_FEW;
    free(candidates.items);
    return enough;
}

struct ranking ranking_of(const struct fleet_jobs *fleet_jobs, const uint32_t *members, size_t count,
                          struct placement *placements)
{
    const struct fleet_job *jobs = fleet_jobs->jobs.items;
    struct ranking ranking = {.measure = MEASURE_NONE, .median = NAN};
    /* Shares are modelled, so they are ranked only among themselves, and only where nothing better is. */
    if (rank_members(jobs, members, count, UNRANKED_NOT, placements, &ranking) ||
        rank_members(jobs, members, count, UNRANKED_SHARE, placements, &ranking))
        return ranking;
    size_t reasons[UNRANKED_COUNT] = {0};
    for (size_t i = 0; i < count; i++)
        reasons[placements[members[i]].unranked]++;
    ranking.unranked = (enum unranked)commonest(reasons, UNRANKED_COUNT);
    return ranking;
}
