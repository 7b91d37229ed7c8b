#include "replay/analysis/findings/rules.h"

#include "replay/analysis/findings/rules_node.h"
#include "replay/analysis/findings/rules_peers.h"

#include <string.h>

/* In the order in which they are applied: a throttled node is no straggler, and both explain MPI waiting. */
static const struct rule {
    const char *code;
    const char *title;
    void (*apply)(struct rule_input *input, struct finding_builder *builder);
    unsigned number;
    bool at_any_length;
    const char *method, *advice;
    const char *metric; /* the name of the one that shows it best, or NULL */
} rules[] = {
    {"throttle", "Throttling", rule_throttle, 2, false,
     "its energy times the share of the clock lost, plus the others' extra energy in MPI",
     "Ask the site to check its cooling and power cap; until then, use sbatch --exclude.", "avg_cpufreq"},
    {"straggler", "Straggler", rule_straggler, 1, false,
     "the other nodes' extra time in MPI, times their power",
     "Check how the work is divided. If this node is slow in other runs too, tell the site.", "perc_mpi"},
    {"idle-gpu", "Idle GPU", rule_idle_gpu, 3, true, "the GPUs' own power over the time they were idle",
     "Ask for fewer GPUs, or check that each process is bound to a GPU of its own.", "gpu_power"},
    {"weak-gpu", "Weak GPU use", rule_weak_gpu, 4, false,
     "the GPUs' energy times the share of the time without work",
     "Give each GPU more work: larger batches, faster input, or fewer GPUs.", "gpu_util"},
    {"mpi-wait", "MPI waiting", rule_mpi_wait, 5, false,
     "node power times the time in MPI, less what a slow node explains",
     "Try fewer nodes, balance the ranks, or overlap communication with computation.", "perc_mpi"},
    {"busy-wait", "Busy waiting", rule_busy_wait, 6, false, "node power over the time spent spinning",
     "Unless this is integer work, look for spinning threads: try OMP_WAIT_POLICY=passive or fewer cores.",
     "cpi"},
    {"memory-bound", "Memory-bound", rule_memory_bound, 7, false,
     "an assumed share of the CPUs' energy in those phases (memory-bound.assumed_saving)",
     "A lower CPU clock costs such code little time. Unless EAR already lowers it, try "
     "--ear-policy=min_energy.",
     "gbs"},
    {"io-stall", "I/O stalls", rule_io_stall, 8, false, "node power over the time in I/O",
     "Read and write less often or in larger pieces, or overlap I/O with computation; --darshan shows more.",
     "io_mbs"},
    {"gap", "Gap", rule_gap, 9, true,
     "not priced: the energy of a gap is unknown, and missing from the total",
     "Check the node's logs for a hang or a full file system.", NULL},
    {"unfinished", "Unfinished", rule_unfinished, 10, true, "not priced: the work may or may not be lost",
     "If the job has ended, look in its output for a crash, the time limit or a lack of memory.", NULL},
    {"sensor", "Implausible sensor values", rule_sensor, 11, true, "not priced: the readings are in doubt",
     "Tell the site, and treat this step's figures with care.", NULL},
};

void findings_apply_rules(struct findings *findings, struct rule_input *input)
{
    const struct group *group = &input->step->group;
    bool too_short = (double)(group->to_ms - group->from_ms) / 1000 < input->limits->shortest_s;
    input->throttled = memory_zeroed(group->node_count, sizeof(bool));
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        struct finding_builder builder = {.finding = {.code = rule->code,
                                                      .number = rule->number,
                                                      .title = rule->title,
                                                      .step = input->step->id,
                                                      .energy_j = NAN}};
        if (rule->at_any_length || !too_short)
            rule->apply(input, &builder);
        if (builder.finding.places.count == 0)
            continue;
        bool lacks_power = isnan(builder.finding.energy_j) && strncmp(rule->method, "not priced", 10) != 0;
        builder.finding.metric = rule->metric ? catalogue_by_name(rule->metric) : NULL;
        builder.finding.text = finding_builder_describe(&builder, input);
        builder.finding.method =
            text_copy(lacks_power ? "not priced: the records hold no power" : rule->method);
        builder.finding.advice = text_copy(rule->advice);
        *ARRAY_PUSH(findings) = builder.finding;
        free(builder.evidence);
    }
    free(input->throttled);
}

static int compare_findings(const void *a, const void *b)
{
    const struct finding *x = a;
    const struct finding *y = b;
    int order = COMPARE(known(y->energy_j), known(x->energy_j));
    return order ? order : x->step != y->step ? COMPARE(x->step, y->step) : COMPARE(x->number, y->number);
}

void findings_rank(struct findings *findings)
{
    memory_sort(findings->items, findings->count, sizeof *findings->items, compare_findings);
}

void findings_destroy(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        free(findings->items[i].places.items);
        free(findings->items[i].text);
        free(findings->items[i].method);
        free(findings->items[i].advice);
    }
    free(findings->items);
}
