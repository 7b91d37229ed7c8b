/* The rules that compare a node with the others at the same time, so that a program's phases cancel out. */
#include "replay/analysis/findings/rule_functions.h"

#include <string.h>
#include <strings.h>

/* A node with less of the usual activity is idle, and may lower its clock by choice. */
static const double BUSY_SHARE = 0.5;
/* EAR writes turbo as 1 MHz above the nominal frequency, so settings differ from very little on. */
static const double SAME_SETTING = 0.9999;
/* A clock this close to the set one follows it. */
static const double AS_SET = 0.95;
/* Percentage points of time in MPI by which the others must exceed a node to be waiting for it. */
static const double WAITING_POINTS = 5;
/* A node with this many times the usual I/O does it for the others. */
static const double WRITER_FACTOR = 3;
/* A node with under this share of its mean arithmetic does next to none. */
static const double PAUSED_SHARE = 0.1;
/* Wide vector instructions lower the clock by design, and show as this many times the arithmetic. */
static const double VECTOR_FACTOR = 1.2;

/* An application record averages a whole run, so it cannot be compared with the loops of other nodes. */
static const float *means_at(const struct rule_input *input, size_t node, size_t bin)
{
    const struct node_stats *stats = &input->nodes[node];
    bool comparable = stats->bases != BASIS_APPLICATIONS || input->step->group.loop_count == 0;
    return comparable && stats->bins[bin].seconds > 0 ? stats->bins[bin].means : NULL;
}

/*
 * `spare` has room for `count`. Both sides are always stored to, because which one a
 * value belongs on is what no processor can predict.
 */
static float select_nth(float *values, float *spare, size_t count, size_t nth)
{
    for (;;) {
        float pivot = values[count / 2];
        size_t below = 0;
        size_t above = 0;
        for (size_t i = 0; i < count; i++) {
            float value = values[i];
            values[below] = spare[above] = value;
            below += value < pivot;
            above += value > pivot;
        }
        if (nth >= below && nth < count - above)
            return pivot;
        if (nth < below) {
            count = below;
            continue;
        }
        float *lower = values;
        values = spare;
        spare = lower;
        nth -= count - above;
        count = above;
    }
}

/* The median of a trend over some nodes: of two, the higher if `upper`. NaN with fewer. */
static float median_of(const float *const *means, size_t nodes, enum trend trend, bool upper, float *room)
{
    size_t count = 0;
    for (size_t node = 0; node < nodes; node++) {
        room[count] = means[node][trend];
        count += !isnan(room[count]);
    }
    return count > 1 ? select_nth(room, room + nodes, count, (count - !upper) / 2) : NAN;
}

/* The median node, bin by bin. */
struct peers {
    float *khz, *set_khz, *activity, *gflops, *mpi, *io;
    float *lower_mpi; /* of two nodes, only this shows which one waits */
};

/* Takes all trends of a bin together, while its means are in the cache. Only a clock needs the first four. */
static struct peers find_peers(const struct rule_input *input, bool for_clocks)
{
    struct peers peers;
    const struct {
        float **medians;
        enum trend trend;
        bool upper, is_wanted;
    } lists[] = {{&peers.khz, TREND_FREQUENCY, true, for_clocks},
                 {&peers.set_khz, TREND_SET_FREQUENCY, true, for_clocks},
                 {&peers.activity, TREND_ACTIVITY, true, for_clocks},
                 {&peers.gflops, TREND_GFLOPS, true, for_clocks},
                 {&peers.mpi, TREND_MPI, true, true},
                 {&peers.io, TREND_IO, true, true},
                 {&peers.lower_mpi, TREND_MPI, false, true}};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        *lists[i].medians = lists[i].is_wanted ? memory_zeroed(input->binning.count, sizeof(float)) : NULL;
    size_t nodes = input->step->group.node_count;
    const float **means = memory_zeroed(nodes, sizeof *means);
    float *room = memory_zeroed(2 * nodes, sizeof *room);
    for (size_t bin = 0; bin < input->binning.count; bin++) {
        size_t count = 0;
        for (size_t node = 0; node < nodes; node++) {
            means[count] = means_at(input, node, bin);
            count += means[count] != NULL;
            /* The nodes' bins are far apart, and no processor follows so many at once. */
            if (bin + 2 < input->binning.count)
                __builtin_prefetch(&input->nodes[node].bins[bin + 2]);
        }
        for (size_t i = 0; i < COUNT_OF(lists); i++)
            if (lists[i].is_wanted)
                (*lists[i].medians)[bin] = median_of(means, count, lists[i].trend, lists[i].upper, room);
    }
    free(room);
    free(means);
    return peers;
}

static bool writes_for_others(const struct rule_input *input, const float *means, const struct peers *peers,
                              size_t bin)
{
    return means[TREND_IO] >= input->limits->io_mbs && means[TREND_IO] > WRITER_FACTOR * peers->io[bin];
}

/* By how many percentage points the others spent more time in MPI, unless the node wrote for them. */
static double waiting_points(const struct rule_input *input, const float *means, const struct peers *peers,
                             size_t bin)
{
    return writes_for_others(input, means, peers, bin) ? 0 : peers->mpi[bin] - means[TREND_MPI];
}

static void peers_destroy(struct peers *peers)
{
    free(peers->khz);
    free(peers->set_khz);
    free(peers->activity);
    free(peers->gflops);
    free(peers->mpi);
    free(peers->io);
    free(peers->lower_mpi);
}

static void add_bin(struct interval_sum *sum, const struct rule_input *input, size_t node, size_t bin,
                    double power_w, double evidence)
{
    interval_sum_add(sum, binning_edge_ms(&input->binning, bin), binning_edge_ms(&input->binning, bin + 1),
                     input->nodes[node].bins[bin].seconds, known(power_w), evidence);
}

/* Adds one bin of the others' time in MPI beyond the slow nodes' to each slow node's `waits`. */
static void add_waiting(const struct rule_input *input, const bool *slow, size_t bin,
                        struct interval_sum *waits)
{
    size_t nodes = input->step->group.node_count;
    size_t bins = input->binning.count;
    double slow_nodes = 0;
    double their_mpi = 0;
    for (size_t node = 0; node < nodes; node++) {
        slow_nodes += slow[node * bins + bin];
        their_mpi += slow[node * bins + bin] ? input->nodes[node].bins[bin].means[TREND_MPI] : 0;
    }
    struct interval_sum others = {0};
    for (size_t node = 0; slow_nodes > 0 && node < nodes; node++) {
        const float *means = slow[node * bins + bin] ? NULL : means_at(input, node, bin);
        double points = means ? means[TREND_MPI] - their_mpi / slow_nodes : NAN;
        if (means && !isnan(points))
            interval_sum_add(&others, 0, 0, input->nodes[node].bins[bin].seconds,
                             points / 100 * known(means[TREND_POWER]), points);
    }
    for (size_t node = 0; others.seconds > 0 && node < nodes; node++) {
        if (slow[node * bins + bin]) {
            waits[node].seconds += others.seconds;
            waits[node].evidence += others.evidence;
            waits[node].energy_j += others.energy_j / slow_nodes;
        }
    }
}

/*
 * Prices the time that the other nodes spent in MPI beyond the slow ones', and shares it out among those.
 * `slow` has a flag for each node and bin. A slow node's noise counts once for every other node, so bins in
 * which they waited less are set against the rest, and a mean of under `least_points` is no waiting.
 */
static void price_waiting(struct rule_input *input, const bool *slow, double least_points,
                          struct interval_sum *slow_times)
{
    size_t nodes = input->step->group.node_count;
    struct interval_sum *waits = memory_zeroed(nodes, sizeof *waits);
    for (size_t bin = 0; bin < input->binning.count; bin++)
        add_waiting(input, slow, bin, waits);
    for (size_t node = 0; node < nodes; node++) {
        double waiting_j = mean_evidence(&waits[node]) >= least_points ? known(waits[node].energy_j) : 0;
        slow_times[node].energy_j += waiting_j;
        input->explained_j += waiting_j;
    }
    free(waits);
}

struct clock {
    double khz, set_khz, activity, gflops;
};

/* What a busy node should run at, going by a reference; NaN if that says nothing. */
static double expected_khz(const float *means, struct clock reference)
{
    double set_khz = means[TREND_SET_FREQUENCY];
    if (means[TREND_ACTIVITY] < BUSY_SHARE * reference.activity || isnan(reference.khz))
        return NAN;
    bool set_lower = !isnan(set_khz) && !(set_khz >= AS_SET * reference.set_khz);
    return set_lower ? fmin(set_khz, reference.khz) : reference.khz;
}

/* `best` is the node's own fastest bin so far. Returns the clock that a throttled node lost, else NaN. */
static double lost_clock_khz(const struct rule_input *input, const float *means, const struct peers *peers,
                             size_t bin, struct clock best)
{
    const struct thresholds *limits = input->limits;
    const struct group *group = &input->step->group;
    bool hot = means[TREND_TEMPERATURE] >= limits->hot_cpu_celsius;
    bool awaited = waiting_points(input, means, peers, bin) >= WAITING_POINTS;
    /*
     * A policy may slow single cores, which the set frequency does not show. It picks those that have time to
     * spare, and does not heat them.
     */
    bool policy_acts = *group->policy && strcasecmp(group->policy, "monitoring") != 0;
    if (!hot && policy_acts &&
        (isnan(means[TREND_SET_FREQUENCY]) || (!awaited && !isnan(means[TREND_TEMPERATURE]))))
        return NAN;
    double khz = means[TREND_FREQUENCY];
    struct clock usual = {peers->khz[bin], peers->set_khz[bin], peers->activity[bin], peers->gflops[bin]};
    if (!hot && !awaited &&
        means[TREND_GFLOPS] > VECTOR_FACTOR * (group->node_count > 1 ? usual : best).gflops)
        return NAN;
    double expected = expected_khz(means, usual);
    if (hot) {
        expected = fmax(fmax(expected, expected_khz(means, best)), means[TREND_SET_FREQUENCY]);
    } else if ((means[TREND_IO] >= limits->io_mbs && !awaited) ||
               khz >= SAME_SETTING * means[TREND_SET_FREQUENCY]) {
        return NAN; /* turbo differs with the load, and nobody promised it */
    } else if (group->node_count == 1 && !isnan(means[TREND_SET_FREQUENCY]) && best.activity > 0) {
        expected = isnan(expected_khz(means, best)) ? NAN : fmin(best.khz, means[TREND_SET_FREQUENCY]);
    }
    return khz < (1 - limits->throttle_drop) * expected ? expected - khz : NAN;
}

/* Flags the bins of stretches in which the node was throttled for long enough. */
static struct interval_sum find_throttling(const struct rule_input *input, size_t node,
                                           const struct peers *peers, bool *slow)
{
    struct interval_sum total = {0};
    struct interval_sum stretch = {0};
    struct clock best = {NAN, NAN, NAN, NAN};
    size_t first = 0;
    double hot_s = 0;
    double waited_s = 0; /* its points in MPI beyond the others', times seconds */
    for (size_t bin = 0; bin <= input->binning.count; bin++) {
        const float *means = bin < input->binning.count ? means_at(input, node, bin) : NULL;
        double lost = means ? lost_clock_khz(input, means, peers, bin, best) : NAN;
        if (means && lost > 0) {
            double part = lost / (lost + means[TREND_FREQUENCY]);
            add_bin(&stretch, input, node, bin, means[TREND_POWER] * part, part);
            if (means[TREND_TEMPERATURE] >= input->limits->hot_cpu_celsius)
                hot_s += input->nodes[node].bins[bin].seconds;
            double points = means[TREND_MPI] - peers->lower_mpi[bin];
            waited_s += isnan(points) ? 0 : points * input->nodes[node].bins[bin].seconds;
            continue;
        }
        if (means && !(means[TREND_FREQUENCY] <= best.khz))
            best = (struct clock){means[TREND_FREQUENCY], means[TREND_SET_FREQUENCY], means[TREND_ACTIVITY],
                                  means[TREND_GFLOPS]};
        /* A cool node that waits for the others is not held back, whoever lowered its clock. */
        bool waits = waited_s >= WAITING_POINTS * stretch.seconds;
        if (stretch.seconds > 0 && ((stretch.seconds >= input->limits->throttle_cool_s && !waits) ||
                                    hot_s >= input->limits->throttle_hot_s)) {
            interval_sum_add(&total, stretch.from_ms, stretch.to_ms, stretch.seconds,
                             stretch.energy_j / stretch.seconds, stretch.evidence / stretch.seconds);
            while (first < bin)
                slow[first++] = true;
        }
        stretch = (struct interval_sum){0};
        first = bin + 1;
        hot_s = waited_s = 0;
    }
    return total;
}

static double mean_where(const struct node_stats *node, const bool *chosen, size_t bins, enum trend trend)
{
    struct interval_sum sum = {0};
    for (size_t bin = 0; bin < bins; bin++)
        if (chosen[bin])
            interval_sum_add(&sum, 0, 0, node->bins[bin].seconds, 0, node->bins[bin].means[trend]);
    return sum.evidence / sum.seconds;
}

static void report_throttling(struct rule_input *input, struct finding_builder *builder, size_t index,
                              const struct interval_sum *sum, const bool *slow)
{
    const struct node_stats *node = &input->nodes[index];
    if (sum->seconds > 0) {
        double celsius = round(mean_where(node, slow, input->binning.count, TREND_TEMPERATURE));
        finding_builder_add(
            builder, node, -1, sum, sum->energy_j,
            "ran at %s%s%s for %s, %.0f%% below its expected clock. EAR's policy did not choose this",
            quantity_si(mean_where(node, slow, input->binning.count, TREND_FREQUENCY), "kHz").text,
            celsius > 0 ? " and " : "", celsius > 0 ? quantity_si(celsius, "°C").text : "",
            rough_duration(sum->seconds).text, 100 * sum->evidence / sum->seconds);
        input->throttled[index] = true;
    }
    for (int number = 0; number < WIDTH_GPU; number++) {
        const struct interval_sum *gpu = &node->gpu[number].throttled;
        bool own = use_of(input, node)->own_gpus >> number & 1;
        if (!(own && gpu->seconds > 0 && gpu->seconds >= input->limits->throttle_hot_s))
            continue;
        finding_builder_add(builder, node, number, gpu, gpu->energy_j,
                            "ran hot and %.0f%% below its best clock for %s",
                            100 * (1 - gpu->evidence / gpu->seconds), rough_duration(gpu->seconds).text);
        input->throttled[index] = true;
    }
}

/* The daemon's data do not show whether a node was busy. */
enum limit limit_throttle(const struct rule_input *input, const struct node_stats *node)
{
    (void)input;
    return !(node->bases & BASIS_LOOPS)                     ? LIMIT_NO_LOOPS
           : !slotset_has(&node->nonzero, SLOT_AVG_CPUFREQ) ? LIMIT_NO_CLOCK
                                                            : LIMIT_NONE;
}

void rule_throttle(struct rule_input *input, struct finding_builder *builder)
{
    size_t nodes = input->step->group.node_count;
    size_t bins = input->binning.count;
    struct peers peers = find_peers(input, true);
    bool *slow = memory_zeroed(nodes, bins);
    struct interval_sum *slow_times = memory_zeroed(nodes, sizeof *slow_times);
    for (size_t node = 0; node < nodes; node++)
        if (!limit_throttle(input, &input->nodes[node]))
            slow_times[node] = find_throttling(input, node, &peers, slow + node * bins);
    price_waiting(input, slow, WAITING_POINTS, slow_times);
    for (size_t node = 0; node < nodes; node++)
        report_throttling(input, builder, node, &slow_times[node], slow + node * bins);
    peers_destroy(&peers);
    free(slow);
    free(slow_times);
}

/* Where the records lack some of the I/O, a node that stops computing may be writing for the others. */
static bool may_write_unseen(const struct rule_input *input, const struct node_stats *node,
                             const float *means)
{
    double usual_work = mean_evidence(&node->not_io);
    return !use_of(input, node)->sees_all_io && usual_work >= input->limits->computing_gflops &&
           work_of(means[TREND_GFLOPS], (double)means[TREND_GPU_UTIL] * __builtin_popcount(node->gpus)) <
               PAUSED_SHARE * usual_work;
}

/* How a node's time in MPI compares with the others'. The evidence of `slow` is theirs. */
struct lagging {
    struct interval_sum slow;
    double own_mpi_s;             /* its own percentage in that time, times seconds */
    double compared_s, writing_s; /* the second: awaited while it may have been writing */
    double lead_s;                /* the points by which they led, in all the time compared, times seconds */
};

/* The slow node is the one that does not wait. Flags the bins that count towards its price. */
static struct lagging measure_lagging(const struct rule_input *input, size_t index, const struct peers *peers,
                                      bool *priced)
{
    const struct node_stats *node = &input->nodes[index];
    struct lagging lagging = {0};
    for (size_t bin = 0; bin < input->binning.count; bin++) {
        const float *means = means_at(input, index, bin);
        if (!means || isnan(peers->mpi[bin] - means[TREND_MPI]))
            continue;
        double seconds = node->bins[bin].seconds;
        bool awaited = waiting_points(input, means, peers, bin) >= input->limits->straggler_points;
        lagging.compared_s += seconds;
        if (writes_for_others(input, means, peers, bin) || may_write_unseen(input, node, means)) {
            lagging.writing_s += awaited ? seconds : 0;
            continue;
        }
        priced[bin] = true;
        /* Of two nodes, each is one of the medians itself. */
        lagging.lead_s += (peers->mpi[bin] + peers->lower_mpi[bin] - 2 * means[TREND_MPI]) * seconds /
                          (input->step->group.node_count == 2 ? 1 : 2);
        if (awaited) {
            add_bin(&lagging.slow, input, index, bin, 0, peers->mpi[bin]);
            lagging.own_mpi_s += means[TREND_MPI] * seconds;
        }
    }
    return lagging;
}

static bool lasts(const struct thresholds *limits, double seconds, double compared_s)
{
    return seconds >= limits->straggler_share * compared_s && seconds >= limits->shortest_s / 2;
}

/* Noise puts a node behind as often as ahead, so most of a true lag is left when all its time is summed. */
static bool is_straggler(const struct thresholds *limits, const struct lagging *lagging)
{
    return lasts(limits, lagging->slow.seconds, lagging->compared_s) &&
           lagging->lead_s >= (lagging->slow.evidence - lagging->own_mpi_s) / 2;
}

/* Where most nodes take turns at being waited for, the program has phases and no node is to blame. */
static void clear_if_nodes_take_turns(const struct rule_input *input, struct interval_sum *slow_times)
{
    size_t nodes = input->step->group.node_count;
    size_t blamed = 0;
    for (size_t node = 0; node < nodes; node++)
        blamed += slow_times[node].seconds > 0;
    if (2 * blamed > nodes)
        memset(slow_times, 0, nodes * sizeof *slow_times);
}

/* Keeps all flags from a node's first slow bin to its last: picking only the slow ones would price noise. */
static void keep_slow_stretch(const struct binning *binning, const struct interval_sum *slow, bool *priced)
{
    for (size_t bin = 0; bin < binning->count; bin++)
        priced[bin] = priced[bin] && slow->seconds > 0 && binning_edge_ms(binning, bin) >= slow->from_ms &&
                      binning_edge_ms(binning, bin) < slow->to_ms;
}

void rule_straggler(struct rule_input *input, struct finding_builder *builder)
{
    size_t nodes = input->step->group.node_count;
    size_t bins = input->binning.count;
    struct peers peers = find_peers(input, false);
    bool *priced = memory_zeroed(nodes, bins);
    struct interval_sum *slow_times = memory_zeroed(nodes, sizeof *slow_times);
    double *own_mpi_s = memory_zeroed(nodes, sizeof *own_mpi_s);
    for (size_t node = 0; node < nodes; node++) {
        /* A node that is never in MPI runs something else, or was not measured. */
        if (input->throttled[node] || !(input->nodes[node].mpi.evidence > 0))
            continue;
        struct lagging lagging = measure_lagging(input, node, &peers, priced + node * bins);
        own_mpi_s[node] = lagging.own_mpi_s;
        if (is_straggler(input->limits, &lagging))
            slow_times[node] = lagging.slow;
        else if (lasts(input->limits, lagging.writing_s, lagging.compared_s))
            input->possible_writer = input->nodes[node].lanes[0]->key.node;
    }
    clear_if_nodes_take_turns(input, slow_times);
    for (size_t node = 0; node < nodes; node++)
        keep_slow_stretch(&input->binning, &slow_times[node], priced + node * bins);
    price_waiting(input, priced, 0, slow_times);
    for (size_t node = 0; node < nodes; node++)
        if (slow_times[node].seconds > 0)
            finding_builder_add(
                builder, &input->nodes[node], -1, &slow_times[node], slow_times[node].energy_j,
                "held the others up: they spent %.0f%% of their time in MPI, and it only %.0f%%",
                mean_evidence(&slow_times[node]), own_mpi_s[node] / slow_times[node].seconds);
    peers_destroy(&peers);
    free(priced);
    free(slow_times);
    free(own_mpi_s);
}
