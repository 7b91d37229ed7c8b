/* The rules for faults in the records themselves. */
#include "replay/analysis/findings/rule_functions.h"

/* The shares of a node's time from which a meter that reads nothing, or too little, is reported. */
static const double UNPOWERED_SHARE = 0.05, UNDERPOWERED_SHARE = 0.5;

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

/* The ledger fills a gap from the power of the whole run. */
static bool has_mean_power(const struct node_stats *node)
{
    struct record record;
    for (size_t i = 0; i < node->lane_count; i++)
        if (lane_application(node->lanes[i], 0, &record) &&
            (record_number(&record, SLOT_DC_POWER) > 0 || record_number(&record, SLOT_PCK_POWER) > 0 ||
             record_number(&record, SLOT_DAEMON_DC_POWER) > 0))
            return true;
    return false;
}

void rule_gap(struct rule_input *input, struct finding_builder *builder)
{
    bool filled = false;
    bool missing = false;
    EACH_NODE (node) {
        size_t before = builder->finding.places.count;
        for (size_t i = 0; i < node->silences.count; i++) {
            const struct interval_sum *silence = &node->silences.items[i];
            if (others_reported(input, (size_t)(node - input->nodes), silence))
                finding_builder_add(builder, node, -1, silence, NAN,
                                    "was silent for %s while other nodes reported",
                                    rough_duration(silence->seconds).text);
        }
        if (builder->finding.places.count > before)
            *(has_mean_power(node) ? &filled : &missing) = true;
    }
    buffer_put(&builder->note,
               !missing ? "The step's total takes the energy of that time from the application record."
               : filled ? "The step's total has the energy of that time only where the node has an "
                          "application record."
                        : "The energy of that time is missing from the step's total.");
}

/* The node's last lane that has this ending within the selected time, or NULL. */
static const struct lane *lane_with_ending(const struct node_stats *node, enum ending ending)
{
    for (size_t i = node->lane_count; i-- > 0;)
        if (node->lanes[i]->ending == ending && node->lanes[i]->to_ms == node->lanes[i]->end_ms)
            return node->lanes[i];
    return NULL;
}

enum limit limit_unfinished(const struct rule_input *input, const struct node_stats *node)
{
    (void)input;
    return lane_with_ending(node, ENDING_UNKNOWN) ? LIMIT_NO_APPLICATIONS : LIMIT_NONE;
}

void rule_unfinished(struct rule_input *input, struct finding_builder *builder)
{
    EACH_NODE (node) {
        const struct lane *lane = lane_with_ending(node, ENDING_MISSING);
        if (!lane)
            continue;
        double early_s = (double)(input->step->group.to_ms - lane->to_ms) / 1000;
        struct interval_sum last = {MAX_OF(lane->from_ms, lane->to_ms - 1000), lane->to_ms, early_s, 0, 0};
        finding_builder_add(builder, node, -1, &last, NAN,
                            "stopped reporting without an end record: it was killed, or is still running");
    }
}

/* A node's meter answers every second or so, and lags: a few odd seconds are no fault. */
static bool persists(const struct rule_input *input, const struct node_stats *node,
                     const struct interval_sum *sum, double share)
{
    return sum->seconds >= input->limits->sensor_s && time_share(sum, node) >= share;
}

void rule_sensor(struct rule_input *input, struct finding_builder *builder)
{
    EACH_NODE (node) {
        const struct implausible *seen = &node->implausible;
        const struct metric *metric = catalogue_at(seen->slot);
        struct interval_sum when = {seen->from_ms, seen->to_ms, (double)seen->count, 0, 0};
        if (seen->count > 0)
            finding_builder_add(builder, node, -1, &when, NAN,
                                "reported %llu impossible value%s %s for %s. No figure includes %s",
                                (unsigned long long)seen->count, seen->count > 1 ? "s, such as" : ":",
                                quantity_si(seen->value, metric->unit).text, metric->name,
                                seen->count > 1 ? "them" : "it");
        else if (persists(input, node, &node->unpowered, UNPOWERED_SHARE))
            finding_builder_add(builder, node, -1, &node->unpowered, NAN,
                                "read 0 W of DC power for %.0f%% of the time",
                                100 * time_share(&node->unpowered, node));
        else if (persists(input, node, &node->underpowered, UNDERPOWERED_SHARE))
            finding_builder_add(builder, node, -1, &node->underpowered, NAN,
                                "read %.0f W of DC power while its packages and GPUs alone read %.0f W",
                                node->underpowered.energy_j / node->underpowered.seconds,
                                mean_evidence(&node->underpowered));
    }
}
