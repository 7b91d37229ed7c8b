/* The rules for what one node's CPUs spend their time on. */
#include "replay/analysis/findings/rule_functions.h"

/* A program that did arithmetic for this long is of the kind whose work shows as arithmetic. */
static const double LEAST_COMPUTING_S = 60;

enum limit limit_mpi(const struct rule_input *input, const struct node_stats *node)
{
    return input->step->group.node_count > 1 && !slotset_has(&node->present, SLOT_PERC_MPI) ? LIMIT_NO_MPI
                                                                                            : LIMIT_NONE;
}

void rule_mpi_wait(struct rule_input *input, struct finding_builder *builder)
{
    struct interval_sum step = {0};
    EACH_NODE (node) {
        step.seconds += node->mpi.seconds;
        step.energy_j += node->mpi.energy_j;
        step.evidence += node->mpi.evidence;
    }
    double unexplained = step.energy_j > 0 ? known(1 - input->explained_j / step.energy_j) : 1;
    if (!(mean_evidence(&step) / 100 * unexplained >= input->limits->mpi_share))
        return;
    EACH_NODE (node)
        if (mean_evidence(&node->mpi) / 100 >= input->limits->mpi_share)
            finding_builder_add(builder, node, -1, &node->mpi, node->mpi.energy_j * unexplained,
                                "spent %.0f%% of its time in MPI", mean_evidence(&node->mpi));
    if (input->possible_writer)
        buffer_format(
            &builder->note,
            "The others waited for %s while it did next to no arithmetic. It may have been reading or "
            "writing for them: these records lack the I/O of a node's first process, which earviz.so "
            "records.",
            input->possible_writer);
}

/* EAR writes zeros where it cannot read a counter. */
static bool has_counters(const struct node_stats *node)
{
    return slotset_has(&node->nonzero, SLOT_CPI) && slotset_has(&node->nonzero, SLOT_GBS);
}

enum limit limit_busy_wait(const struct rule_input *input, const struct node_stats *node)
{
    return !(node->bases & BASIS_LOOPS)       ? LIMIT_NO_LOOPS
           : !has_counters(node)              ? LIMIT_NO_COUNTERS
           : use_of(input, node)->unseen_gpus ? LIMIT_NO_GPU_UTIL
           /* Integer work in the cache looks just like spinning. */
           : node->computing_s < LEAST_COMPUTING_S && node->spinning.seconds > 0 ? LIMIT_NO_ARITHMETIC
                                                                                 : LIMIT_NONE;
}

void rule_busy_wait(struct rule_input *input, struct finding_builder *builder)
{
    EACH_NODE (node)
        if (time_share(&node->spinning, node) >= input->limits->spin_share && !limit_busy_wait(input, node))
            finding_builder_add(
                builder, node, -1, &node->spinning, node->spinning.energy_j,
                "ran flat out (CPI %.2f) with next to no arithmetic, memory traffic, I/O or GPU "
                "work for %.0f%% of the time, and computed at other times",
                mean_evidence(&node->spinning), 100 * time_share(&node->spinning, node));
}

enum limit limit_memory_bound(const struct rule_input *input, const struct node_stats *node)
{
    return !has_counters(node)                   ? LIMIT_NO_COUNTERS
           : use_of(input, node)->has_neighbours ? LIMIT_NEIGHBOURS
                                                 : LIMIT_NONE;
}

void rule_memory_bound(struct rule_input *input, struct finding_builder *builder)
{
    EACH_NODE (node)
        if (time_share(&node->memory_bound, node) >= input->limits->memory_share &&
            !limit_memory_bound(input, node))
            finding_builder_add(builder, node, -1, &node->memory_bound,
                                node->memory_bound.energy_j * input->limits->memory_saving,
                                "waited for memory (%.0f GB/s at a CPI over %g) for %.0f%% of the time",
                                mean_evidence(&node->memory_bound), input->limits->memory_cpi,
                                100 * time_share(&node->memory_bound, node));
}

enum limit limit_io_stall(const struct rule_input *input, const struct node_stats *node)
{
    /* A mean over a whole run cannot tell stalls from steady I/O beside computation. */
    return !(node->bases & BASIS_LOOPS)                ? LIMIT_NO_LOOPS
           : !slotset_has(&node->present, SLOT_IO_MBS) ? LIMIT_NO_IO
           : use_of(input, node)->unseen_gpus          ? LIMIT_NO_GPU_UTIL
           : !use_of(input, node)->sees_all_io         ? LIMIT_PART_OF_IO
                                                       : LIMIT_NONE;
}

/* Little arithmetic proves nothing, as a program may parse what it reads: something must have stopped. */
static bool stops_for_io(const struct thresholds *limits, const struct node_stats *node)
{
    double usual_work = known(mean_evidence(&node->not_io));
    double work = mean_evidence(&node->io);
    if (usual_work >= limits->computing_gflops)
        return work < limits->io_work * usual_work;
    double usual_cpus = fmax(1, (node->cpu_s - node->io_cpu_s) / node->not_io.seconds);
    return slotset_has(&node->nonzero, SLOT_CPU_UTIL) && work < limits->computing_gflops &&
           node->io_cpu_s / node->io.seconds < limits->io_work * usual_cpus;
}

void rule_io_stall(struct rule_input *input, struct finding_builder *builder)
{
    EACH_NODE (node) {
        enum limit limit = limit_io_stall(input, node);
        if ((!limit || limit == LIMIT_PART_OF_IO) && time_share(&node->io, node) >= input->limits->io_share &&
            stops_for_io(input->limits, node))
            finding_builder_add(builder, node, -1, &node->io, node->io.energy_j,
                                "did I/O with next to no computation for %.0f%% of the time",
                                100 * time_share(&node->io, node));
    }
}
