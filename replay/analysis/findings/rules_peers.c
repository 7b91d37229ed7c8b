/* The rules that compare a node with the others at the same time, so that a program's phases cancel out. */
#include "replay/analysis/findings/rules_peers.h"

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

/* For each bin, the median over the nodes: of two, the higher if `upper`. NaN with fewer. For free(). */
static float *medians(const struct rule_input *input, enum trend trend, bool upper)
{
    size_t nodes = input->step->group.node_count;
    float *usual = memory_zeroed(input->binning.count + 2 * nodes, sizeof *usual);
    float *values = usual + input->binning.count;
    for (size_t bin = 0; bin < input->binning.count; bin++) {
        size_t count = 0;
        for (size_t node = 0; node < nodes; node++) {
            const float *means = means_at(input, node, bin);
            if (means && !isnan(means[trend]))
                values[count++] = means[trend];
        }
        usual[bin] = count > 1 ? select_nth(values, values + nodes, count, (count - !upper) / 2) : NAN;
    }
    return usual;
}

/* The median node, bin by bin. */
struct peers {
    float *khz, *set_khz, *activity, *mpi, *io;
    float *lower_mpi; /* of two nodes, only this shows which one waits */
};

/* By how many percentage points the others spent more time in MPI, unless the node wrote for them. */
static double waiting_points(const struct rule_input *input, const float *means, const struct peers *peers,
                             size_t bin)
{
    bool writes =
        means[TREND_IO] >= input->limits->io_mbs && means[TREND_IO] > WRITER_FACTOR * peers->io[bin];
    return writes ? 0 : peers->mpi[bin] - means[TREND_MPI];
}

static void peers_destroy(struct peers *peers)
{
    free(peers->khz);
    free(peers->set_khz);
    free(peers->activity);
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

/*
 * Prices the time that the other nodes spent in MPI beyond the slow ones', and shares it out among those.
 * `slow` has a flag for each node and bin.
 */
static void price_waiting(struct rule_input *input, const bool *slow, struct interval_sum *slow_times)
{
    size_t nodes = input->step->group.node_count;
    size_t bins = input->binning.count;
    for (size_t bin = 0; bin < bins; bin++) {
        double slow_nodes = 0;
        double their_mpi = 0;
        double waiting_j = 0;
        for (size_t node = 0; node < nodes; node++) {
            if (slow[node * bins + bin] && slow_times[node].seconds > 0) {
                slow_nodes++;
                their_mpi += input->nodes[node].bins[bin].means[TREND_MPI];
            }
        }
        for (size_t node = 0; slow_nodes > 0 && node < nodes; node++) {
            const float *means = means_at(input, node, bin);
            if (means && !(slow[node * bins + bin] && slow_times[node].seconds > 0))
                waiting_j += (means[TREND_MPI] - their_mpi / slow_nodes) / 100 * known(means[TREND_POWER]) *
                             input->nodes[node].bins[bin].seconds;
        }
        for (size_t node = 0; waiting_j > 0 && node < nodes; node++)
            if (slow[node * bins + bin] && slow_times[node].seconds > 0)
                slow_times[node].energy_j += waiting_j / slow_nodes;
        input->explained_j += known(waiting_j);
    }
}

struct clock {
    double khz, set_khz, activity;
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
    /* A node that waits for the others is not held back, whoever lowered its clock. */
    if (!hot && means[TREND_MPI] - peers->lower_mpi[bin] >= WAITING_POINTS)
        return NAN;
    double khz = means[TREND_FREQUENCY];
    double expected =
        expected_khz(means, (struct clock){peers->khz[bin], peers->set_khz[bin], peers->activity[bin]});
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
    struct clock best = {NAN, NAN, NAN};
    size_t first = 0;
    double hot_s = 0;
    for (size_t bin = 0; bin <= input->binning.count; bin++) {
        const float *means = bin < input->binning.count ? means_at(input, node, bin) : NULL;
        double lost = means ? lost_clock_khz(input, means, peers, bin, best) : NAN;
        if (means && lost > 0) {
            double part = lost / (lost + means[TREND_FREQUENCY]);
            add_bin(&stretch, input, node, bin, means[TREND_POWER] * part, part);
            if (means[TREND_TEMPERATURE] >= input->limits->hot_cpu_celsius)
                hot_s += input->nodes[node].bins[bin].seconds;
            continue;
        }
        if (means && !(means[TREND_FREQUENCY] <= best.khz))
            best = (struct clock){means[TREND_FREQUENCY], means[TREND_SET_FREQUENCY], means[TREND_ACTIVITY]};
        if (stretch.seconds > 0 &&
            (stretch.seconds >= input->limits->throttle_cool_s || hot_s >= input->limits->throttle_hot_s)) {
            interval_sum_add(&total, stretch.from_ms, stretch.to_ms, stretch.seconds,
                             stretch.energy_j / stretch.seconds, stretch.evidence / stretch.seconds);
            while (first < bin)
                slow[first++] = true;
        }
        stretch = (struct interval_sum){0};
        first = bin + 1;
        hot_s = 0;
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
            "ran at %s%s%s for %s, %.0f%% below its expected clock. EAR did not choose this",
            quantity_si(mean_where(node, slow, input->binning.count, TREND_FREQUENCY), "kHz").text,
            celsius > 0 ? " and " : "", celsius > 0 ? quantity_si(celsius, "°C").text : "",
            rough_duration(sum->seconds).text, 100 * sum->evidence / sum->seconds);
        input->throttled[index] = true;
    }
    for (int number = 0; number < WIDTH_GPU; number++) {
        const struct interval_sum *gpu = &node->gpu[number].throttled;
        if (!(gpu->seconds > 0 && gpu->seconds >= input->limits->throttle_hot_s))
            continue;
        finding_builder_add(builder, node, number, gpu, gpu->energy_j,
                            "ran hot and %.0f%% below its best clock for %s",
                            100 * (1 - gpu->evidence / gpu->seconds), rough_duration(gpu->seconds).text);
        input->throttled[index] = true;
    }
}

void rule_throttle(struct rule_input *input, struct finding_builder *builder)
{
    size_t nodes = input->step->group.node_count;
    size_t bins = input->binning.count;
    struct peers peers = {medians(input, TREND_FREQUENCY, true), medians(input, TREND_SET_FREQUENCY, true),
                          medians(input, TREND_ACTIVITY, true),  medians(input, TREND_MPI, true),
                          medians(input, TREND_IO, true),        medians(input, TREND_MPI, false)};
    bool *slow = memory_zeroed(nodes, bins);
    struct interval_sum *slow_times = memory_zeroed(nodes, sizeof *slow_times);
    /* The daemon's data do not show whether a node was busy. */
    for (size_t node = 0; node < nodes; node++)
        if (input->nodes[node].bases & BASIS_LOOPS)
            slow_times[node] = find_throttling(input, node, &peers, slow + node * bins);
    price_waiting(input, slow, slow_times);
    for (size_t node = 0; node < nodes; node++)
        report_throttling(input, builder, node, &slow_times[node], slow + node * bins);
    peers_destroy(&peers);
    free(slow);
    free(slow_times);
}

/* The slow node is the one that does not wait. */
static struct interval_sum find_straggling(const struct rule_input *input, size_t node,
                                           const struct peers *peers, bool *slow)
{
    const struct thresholds *limits = input->limits;
    struct interval_sum sum = {0};
    double compared_s = 0;
    for (size_t bin = 0; bin < input->binning.count; bin++) {
        const float *means = means_at(input, node, bin);
        if (!means || isnan(peers->mpi[bin]))
            continue;
        compared_s += input->nodes[node].bins[bin].seconds;
        slow[bin] = waiting_points(input, means, peers, bin) >= limits->straggler_points;
        if (slow[bin])
            add_bin(&sum, input, node, bin, 0, peers->mpi[bin]);
    }
    bool lasts = sum.seconds >= limits->straggler_share * compared_s && sum.seconds >= limits->shortest_s / 2;
    return lasts ? sum : (struct interval_sum){0};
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

void rule_straggler(struct rule_input *input, struct finding_builder *builder)
{
    size_t nodes = input->step->group.node_count;
    size_t bins = input->binning.count;
    struct peers peers = {.mpi = medians(input, TREND_MPI, true), .io = medians(input, TREND_IO, true)};
    bool *slow = memory_zeroed(nodes, bins);
    struct interval_sum *slow_times = memory_zeroed(nodes, sizeof *slow_times);
    /* A node that is never in MPI runs something else, or was not measured. */
    for (size_t node = 0; node < nodes; node++)
        if (!input->throttled[node] && input->nodes[node].mpi.evidence > 0)
            slow_times[node] = find_straggling(input, node, &peers, slow + node * bins);
    clear_if_nodes_take_turns(input, slow_times);
    price_waiting(input, slow, slow_times);
    for (size_t node = 0; node < nodes; node++)
        if (slow_times[node].seconds > 0)
            finding_builder_add(
                builder, &input->nodes[node], -1, &slow_times[node], slow_times[node].energy_j,
                "held the others up: they spent %.0f%% of their time in MPI, and it only %.0f%%",
                slow_times[node].evidence / slow_times[node].seconds,
                mean_where(&input->nodes[node], slow + node * bins, bins, TREND_MPI));
    peers_destroy(&peers);
    free(slow);
    free(slow_times);
}

/* How much of a silence the node's loops cover. */
static double reported_s(const struct node_stats *node, const struct interval_sum *silence)
{
    int64_t covered_ms =
        MIN_OF(node->all.to_ms, silence->to_ms) - MAX_OF(node->all.from_ms, silence->from_ms);
    for (size_t i = 0; i < node->silences.count && node->silences.items[i].from_ms < silence->to_ms; i++) {
        const struct interval_sum *own = &node->silences.items[i];
        int64_t to_ms = MIN_OF(MIN_OF(own->to_ms, silence->to_ms), node->all.to_ms);
        covered_ms -= MAX_OF(0, to_ms - MAX_OF(own->from_ms, silence->from_ms));
    }
    return node->bases & BASIS_APPLICATIONS && !(node->bases & BASIS_LOOPS) ? 0 : (double)covered_ms / 1000;
}

/* When all nodes fall silent together, EARL was waiting for the program, and nothing is wrong with one. */
static bool others_reported(const struct rule_input *input, size_t silent, const struct interval_sum *silence)
{
    enum { WITNESSES = 32 };
    size_t nodes = input->step->group.node_count;
    for (size_t node = 0, stride = nodes / WITNESSES + 1; node < nodes; node += stride)
        if (node != silent && reported_s(&input->nodes[node], silence) >= silence->seconds / 2 &&
            reported_s(&input->nodes[node], silence) * 1000 >
                (double)input->nodes[node].lanes[0]->rule->least_ms / 2)
            return true;
    return false;
}

void rule_gap(struct rule_input *input, struct finding_builder *builder)
{
    for (size_t index = 0; index < input->step->group.node_count; index++) {
        const struct node_stats *node = &input->nodes[index];
        for (size_t i = 0; i < node->silences.count; i++) {
            const struct interval_sum *silence = &node->silences.items[i];
            if (others_reported(input, index, silence))
                finding_builder_add(builder, node, -1, silence, NAN,
                                    "was silent for %s while other nodes reported",
                                    rough_duration(silence->seconds).text);
        }
    }
}
