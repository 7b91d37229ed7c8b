/* The rules for GPUs with too little to do. */
#include "replay/analysis/findings/rule_functions.h"

/* An unbroken stretch that is this much of a GPU's time is no phase of the program. */
static const double MOSTLY = 0.75;

enum limit limit_gpus(const struct rule_input *input, const struct node_stats *node)
{
    const struct node_usage *use = use_of(input, node);
    if (!use->grant_known && node->gpus & ~use->own_gpus)
        return LIMIT_NO_GPU_GRANT;
    for (unsigned rest = node->gpus & use->own_gpus; rest; rest &= rest - 1)
        if (use->unseen_gpus >> __builtin_ctz(rest) & 1 || node->gpu[__builtin_ctz(rest)].all.seconds == 0)
            return LIMIT_NO_GPU_UTIL;
    return LIMIT_NONE;
}

static bool can_judge(const struct node_usage *use, int number)
{
    return (use->own_gpus & ~use->unseen_gpus) >> number & 1;
}

/* The time in which a GPU counts as idle, or NULL. All GPUs pause in a CPU phase, which is normal. */
static const struct interval_sum *idle_time(const struct rule_input *input, const struct node_stats *node,
                                            int number)
{
    const struct thresholds *limits = input->limits;
    const struct gpu_stats *gpu = &node->gpu[number];
    const struct interval_sum *stretch = &gpu->longest_idle;
    /* A short step or window may only prepare the work of another. */
    bool telling =
        gpu->all.seconds >= limits->shortest_s || !(history_of(input, node)->used_gpus >> number & 1);
    if (mean_evidence(&gpu->all) <= limits->idle_util && telling)
        return &gpu->all;
    double part = stretch->seconds / gpu->all.seconds;
    bool counts = stretch->seconds >= limits->idle_stretch_s && part >= limits->idle_share &&
                  (part >= MOSTLY || mean_evidence(stretch) >= 0.5);
    return counts ? stretch : NULL;
}

static void note_unknown_grant(struct finding_builder *builder, const struct node_usage *use)
{
    if (!use->grant_known && !use->holds_all && builder->note.size == 0)
        buffer_put(&builder->note, "The records do not say which GPUs the job was granted: one that it did "
                                   "not ask for is not its waste.");
}

void rule_idle_gpu(struct rule_input *input, struct finding_builder *builder)
{
    EACH_NODE (node) {
        const struct node_usage *use = use_of(input, node);
        for (int number = 0; number < WIDTH_GPU; number++) {
            const struct interval_sum *idle = can_judge(use, number) ? idle_time(input, node, number) : NULL;
            if (!idle)
                continue;
            const char *state = use->used_gpus >> number & 1 ? "sat idle" : "was never used";
            if (idle->energy_j > 0)
                finding_builder_add(builder, node, number, idle, idle->energy_j, "%s, and drew %s for %s",
                                    state, quantity_si(idle->energy_j / idle->seconds, "W").text,
                                    rough_duration(idle->seconds).text);
            else
                finding_builder_add(builder, node, number, idle, NAN, "%s", state);
            note_unknown_grant(builder, use);
        }
    }
}

void rule_weak_gpu(struct rule_input *input, struct finding_builder *builder)
{
    EACH_NODE (node) {
        const struct node_usage *use = use_of(input, node);
        for (int number = 0; number < WIDTH_GPU; number++) {
            const struct gpu_stats *gpu = &node->gpu[number];
            double util = mean_evidence(&gpu->all);
            if (!can_judge(use, number) || !(util < input->limits->weak_util) ||
                gpu->all.seconds < input->limits->shortest_s / 2 || idle_time(input, node, number))
                continue;
            finding_builder_add(builder, node, number, &gpu->all, gpu->all.energy_j * (1 - util / 100),
                                "had work for only %.0f%% of the time", util);
            note_unknown_grant(builder, use);
        }
    }
}
