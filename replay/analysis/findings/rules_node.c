/* The rules that look at one node at a time. */
#include "replay/analysis/findings/rules_node.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the first use declares it */
#define EACH_NODE(node)                                                                                     \
    for (const struct node_stats *node = input->nodes; node < input->nodes + input->step->group.node_count; \
         node++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* An unbroken stretch that is this much of a GPU's time is no phase of the program. */
static const double MOSTLY = 0.75;

static double mean_evidence(const struct interval_sum *sum)
{
    return sum->evidence / sum->seconds;
}

static double share(const struct interval_sum *sum, const struct node_stats *node)
{
    return sum->seconds / (node->all.seconds + node->gap_s);
}

/* Also outside a window, which may show only a phase without GPU work. */
static bool never_used(const struct node_stats *node, int gpu)
{
    for (size_t i = 0; i < node->lane_count; i++)
        if (slotset_has(&node->lanes[i]->loops.nonzero, SLOT_GPU_UTIL + (unsigned)gpu))
            return false;
    return node->gpu[gpu].all.seconds > 0 && node->gpu[gpu].all.evidence == 0;
}

/* The time in which a GPU counts as idle, or NULL. All GPUs pause in a CPU phase, which is normal. */
static const struct interval_sum *idle_time(const struct node_stats *node, int number,
                                            const struct rule_input *input)
{
    const struct thresholds *limits = input->limits;
    const struct gpu_stats *gpu = &node->gpu[number];
    const struct interval_sum *stretch = &gpu->longest_idle;
    bool judged = gpu->all.seconds >= limits->shortest_s;
    if (mean_evidence(&gpu->all) <= limits->idle_util && (judged || never_used(node, number)))
        return &gpu->all;
    double part = stretch->seconds / gpu->all.seconds;
    bool counts = stretch->seconds >= limits->idle_stretch_s && part >= limits->idle_share &&
                  (part >= MOSTLY || mean_evidence(stretch) >= 0.5);
    return counts ? stretch : NULL;
}

void rule_idle_gpu(struct rule_input *input, struct finding_builder *builder)
{
    EACH_NODE(node)
    {
        for (int number = 0; number < WIDTH_GPU; number++) {
            const struct interval_sum *idle = idle_time(node, number, input);
            if (!idle)
                continue;
            const char *state = never_used(node, number) ? "was never used" : "sat idle";
            if (idle->energy_j > 0)
                finding_builder_add(builder, node, number, idle, idle->energy_j, "%s, and drew %s for %s",
                                    state, quantity_si(idle->energy_j / idle->seconds, "W").text,
                                    rough_duration(idle->seconds).text);
            else
                finding_builder_add(builder, node, number, idle, NAN, "%s", state);
        }
    }
}

void rule_weak_gpu(struct rule_input *input, struct finding_builder *builder)
{
    EACH_NODE(node)
    {
        for (int number = 0; number < WIDTH_GPU; number++) {
            const struct gpu_stats *gpu = &node->gpu[number];
            double util = mean_evidence(&gpu->all);
            if (util < input->limits->weak_util && !idle_time(node, number, input))
                finding_builder_add(builder, node, number, &gpu->all, gpu->all.energy_j * (1 - util / 100),
                                    "had work for only %.0f%% of the time", util);
        }
    }
}

void rule_mpi_wait(struct rule_input *input, struct finding_builder *builder)
{
    struct interval_sum step = {0};
    EACH_NODE(node)
    interval_sum_add(&step, 0, 0, node->mpi.seconds,
                     node->mpi.seconds > 0 ? node->mpi.energy_j / node->mpi.seconds : 0,
                     node->mpi.seconds > 0 ? mean_evidence(&node->mpi) : 0);
    double unexplained = step.energy_j > 0 ? known(1 - input->explained_j / step.energy_j) : 1;
    if (!(mean_evidence(&step) / 100 * unexplained >= input->limits->mpi_share))
        return;
    EACH_NODE(node)
    if (mean_evidence(&node->mpi) / 100 >= input->limits->mpi_share)
        finding_builder_add(builder, node, -1, &node->mpi, node->mpi.energy_j * unexplained,
                            "spent %.0f%% of its time in MPI", mean_evidence(&node->mpi));
}

void rule_busy_wait(struct rule_input *input, struct finding_builder *builder)
{
    EACH_NODE(node)
    if (share(&node->spinning, node) >= input->limits->spin_share)
        finding_builder_add(
            builder, node, -1, &node->spinning, node->spinning.energy_j,
            "ran flat out (CPI %.2f) with next to no arithmetic, memory traffic, I/O or GPU work for "
            "%.0f%% of the time",
            mean_evidence(&node->spinning), 100 * share(&node->spinning, node));
}

void rule_memory_bound(struct rule_input *input, struct finding_builder *builder)
{
    EACH_NODE(node)
    if (share(&node->memory_bound, node) >= input->limits->memory_share)
        finding_builder_add(builder, node, -1, &node->memory_bound,
                            node->memory_bound.energy_j * input->limits->memory_saving,
                            "waited for memory (%.0f GB/s at a CPI over %g) for %.0f%% of the time",
                            mean_evidence(&node->memory_bound), input->limits->memory_cpi,
                            100 * share(&node->memory_bound, node));
}

void rule_io_stall(struct rule_input *input, struct finding_builder *builder)
{
    EACH_NODE(node)
    {
        /* A mean over a whole run cannot tell stalls from steady I/O beside computation. */
        if (!(node->bases & BASIS_LOOPS) || !(share(&node->io, node) >= input->limits->io_share))
            continue;
        /* Where no arithmetic was ever counted, it was not measured or the work is of another kind. */
        double usual_work = node->not_io.seconds > 0 ? mean_evidence(&node->not_io) : node->io.evidence > 0;
        if (mean_evidence(&node->io) < input->limits->io_work * usual_work)
            finding_builder_add(builder, node, -1, &node->io, node->io.energy_j,
                                "did I/O with next to no computation for %.0f%% of the time",
                                100 * share(&node->io, node));
    }
}

void rule_unfinished(struct rule_input *input, struct finding_builder *builder)
{
    EACH_NODE(node)
    {
        for (size_t i = node->lane_count; i-- > 0;) {
            const struct lane *lane = node->lanes[i];
            if (!lane->unfinished || lane->to_ms < lane->end_ms)
                continue;
            double early_s = (double)(input->step->group.to_ms - lane->to_ms) / 1000;
            struct interval_sum last = {MAX_OF(lane->from_ms, lane->to_ms - 1000), lane->to_ms, early_s, 0,
                                        0};
            finding_builder_add(
                builder, node, -1, &last, NAN,
                "stopped reporting without an end record: it was killed, or is still running");
            break;
        }
    }
}

void rule_sensor(struct rule_input *input, struct finding_builder *builder)
{
    EACH_NODE(node)
    {
        const struct implausible *seen = &node->implausible;
        const struct metric *metric = catalogue_at(seen->slot);
        struct interval_sum when = {seen->from_ms, seen->to_ms, (double)seen->count, 0, 0};
        if (seen->count > 0)
            finding_builder_add(builder, node, -1, &when, NAN,
                                "reported %llu impossible value%s %s for %s. No figure includes %s",
                                (unsigned long long)seen->count, seen->count > 1 ? "s, such as" : ":",
                                quantity_si(seen->value, metric->unit).text, metric->name,
                                seen->count > 1 ? "them" : "it");
        else if (share(&node->unpowered, node) >= 0.05)
            finding_builder_add(
                builder, node, -1, &node->unpowered, NAN,
                "read 0 W of DC power for %.0f%% of the time, which is missing from the energy",
                100 * share(&node->unpowered, node));
        else if (share(&node->underpowered, node) >= 0.5)
            finding_builder_add(builder, node, -1, &node->underpowered, NAN,
                                "read %.0f W of DC power while its packages and GPUs alone read %.0f W",
                                node->underpowered.energy_j / node->underpowered.seconds,
                                mean_evidence(&node->underpowered));
    }
}
