/* The rules for what a job held and did not use. */
#include "replay/analysis/findings/rule_functions.h"

/* With this many busy CPUs a job uses more than a small part of any node. */
static const double MANY_CPUS = 64;

static double busy_cpus(const struct node_stats *node)
{
    return node->cpu_s / node->all.seconds;
}

/* A GPU program needs few CPUs, and a script that starts steps none. */
static bool should_fill_cpus(const struct rule_input *input, const struct node_stats *node)
{
    const struct node_usage *use = use_of(input, node);
    return !use->holds_part && !(use->used_gpus | use->unseen_gpus) && !(busy_cpus(node) >= MANY_CPUS) &&
           !(step_is_allocation(input->step->id) && history_of(input, node)->has_steps);
}

enum limit limit_underused_node(const struct rule_input *input, const struct node_stats *node)
{
    if (!should_fill_cpus(input, node))
        return LIMIT_NONE;
    if (!(use_of(input, node)->node_cpus > 0))
        return LIMIT_NO_ALLOCATION;
    if (!slotset_has(&node->nonzero, SLOT_CPU_UTIL))
        return LIMIT_NO_CPU_UTIL;
    /* EAR counts the CPU time of the processes that it follows, but the memory traffic of all. */
    bool more_ran =
        node->all.evidence / node->all.seconds > input->limits->cpu_gbs * fmax(1, busy_cpus(node));
    return more_ran ||
                   energy_of_step(input)->doubts_j[DOUBT_SPLIT_STEPS] > energy_of_step(input)->total_j / 10
               ? LIMIT_NEIGHBOURS
               : LIMIT_NONE;
}

void rule_underused_node(struct rule_input *input, struct finding_builder *builder)
{
    EACH_NODE (node) {
        double node_cpus = use_of(input, node)->node_cpus;
        double share = busy_cpus(node) / node_cpus;
        if (share < input->limits->underused_share && should_fill_cpus(input, node) &&
            !limit_underused_node(input, node))
            finding_builder_add(builder, node, -1, &node->all, node->all.energy_j * (1 - share),
                                "was the job's alone, but EAR saw only %.1f of its %.0f CPUs busy on average",
                                busy_cpus(node), node_cpus);
    }
}

/* The time of a batch step's lane in which no other step was on its node. */
static struct interval_sum time_without_steps(const struct job *job, const struct lane *batch)
{
    const struct job_node *node = &job->on_node[batch->node_index];
    struct interval_sum sum = {0};
    int64_t free_ms = batch->from_ms;
    for (size_t i = 0; i <= node->lane_count && free_ms < batch->to_ms; i++) {
        const struct lane *lane = i < node->lane_count ? node->lanes[i] : NULL;
        if (lane && step_is_allocation(lane->key.step))
            continue;
        int64_t until_ms = lane ? MIN_OF(lane->start_ms, batch->to_ms) : batch->to_ms;
        if (until_ms > free_ms)
            interval_sum_add(&sum, free_ms, until_ms, (double)(until_ms - free_ms) / 1000, 0, 0);
        /* A step without an end may have run on. */
        free_ms = !lane || lane->unfinished ? INT64_MAX : MAX_OF(free_ms, lane->end_ms);
    }
    return sum;
}

/* A script may do real work without srun. Then EARL follows it, or the power is as high as in the steps. */
void rule_idle_allocation(struct rule_input *input, struct finding_builder *builder)
{
    const struct job *job = input->step->job;
    const struct thresholds *limits = input->limits;
    if (!step_is_allocation(input->step->id) || job->lacks_steps || job->lacks_apps)
        return;
    const struct energy *outside = energy_of_step(input);
    const struct energy *whole = &input->energy->whole.energy;
    double outside_s = outside->times[SCOPE_OF_JOBS].covered_s;
    double outside_w = outside->total_j / outside_s;
    double steps_w =
        (whole->total_j - outside->total_j) / (whole->times[SCOPE_OF_JOBS].covered_s - outside_s);
    if (!(outside_s >= limits->no_step_share * input->step->group.node_s &&
          outside_w <= limits->no_step_power * steps_w && isfinite(steps_w)))
        return;
    double all_s = 0;
    EACH_NODE (node) {
        if (node->lane_count > 1 || node->lanes[0]->under_earl || node->lanes[0]->ran_repeatedly)
            return;
        all_s += time_without_steps(job, node->lanes[0]).seconds;
    }
    EACH_NODE (node) {
        const struct lane *batch = node->lanes[0];
        struct interval_sum idle = time_without_steps(job, batch);
        if (idle.seconds >= limits->no_step_s)
            finding_builder_add(
                builder, node, -1, &idle, outside_w * idle.seconds * fmin(1, outside_s / all_s),
                "ran no step for %s, %.0f%% of the allocation. A node drew %s then, and %s in steps",
                rough_duration(idle.seconds).text,
                100 * idle.seconds * 1000 / (double)(batch->to_ms - batch->from_ms),
                quantity_si(outside_w, "W").text, quantity_si(steps_w, "W").text);
    }
}
