#include "replay/analysis/findings/rules.h"

#include "replay/analysis/findings/clock_suggestion.h"
#include "replay/analysis/findings/rule_functions.h"

#include <string.h>

/* In the order in which they are applied: a throttled node is no straggler, and both explain MPI waiting. */
static const struct rule {
    const char *code, *title;
    const char *subject; /* what goes unjudged if it has a limit */
    rule_function *apply;
    limit_function *limit;
    const char *metric; /* the name of the one that shows it best, or NULL */
    const char *method, *advice;
    const char *assumption; /* on which the price rests, as a sentence */
    unsigned number;
    bool at_any_length;
    bool priced_by_gpus; /* whose own meters are not in doubt when the node's is */
} rules[] = {
    {.code = "throttle",
     .number = 2,
     .title = "Throttling",
     .subject = "throttling",
     .apply = rule_throttle,
     .limit = limit_throttle,
     .metric = "avg_cpufreq",
     .method = "its energy times the share of the clock lost, plus the others' extra energy in MPI",
     .assumption = "That assumes that speed follows the clock.",
     .advice = "Ask the site to check its cooling and power cap; until then, use sbatch --exclude."},
    {.code = "straggler",
     .number = 1,
     .title = "Straggler",
     .subject = "stragglers",
     .apply = rule_straggler,
     .limit = limit_mpi,
     .metric = "perc_mpi",
     .method = "the other nodes' extra time in MPI, times their power",
     .advice = "Check how the work is divided, and whether this node reads or writes for the others. If it "
               "is slow in other runs too, tell the site."},
    {.code = "idle-gpu",
     .number = 3,
     .title = "Idle GPU",
     .subject = "GPU use",
     .apply = rule_idle_gpu,
     .limit = limit_gpus,
     .metric = "gpu_power",
     .at_any_length = true,
     .priced_by_gpus = true,
     .method = "the GPUs' own power over the time they were idle",
     .advice = "Ask for fewer GPUs, or check that each process is bound to a GPU of its own."},
    {.code = "weak-gpu",
     .number = 4,
     .title = "Weak GPU use",
     .apply = rule_weak_gpu,
     .metric = "gpu_util",
     .priced_by_gpus = true,
     .method = "the GPUs' energy times the share of the time without work",
     .assumption = "That assumes the same power with and without work.",
     .advice = "Give each GPU more work: larger batches, faster input, or fewer GPUs."},
    {.code = "mpi-wait",
     .number = 5,
     .title = "MPI waiting",
     .subject = "MPI waiting",
     .apply = rule_mpi_wait,
     .limit = limit_mpi,
     .metric = "perc_mpi",
     .method = "node power times the time in MPI, less what a slow node explains",
     .assumption = "That assumes that all time in MPI is waiting.",
     .advice = "Try fewer nodes, balance the ranks, or overlap communication with computation."},
    {.code = "busy-wait",
     .number = 6,
     .title = "Busy waiting",
     .subject = "busy waiting",
     .apply = rule_busy_wait,
     .limit = limit_busy_wait,
     .metric = "cpi",
     .method = "node power over the time spent spinning",
     .advice = "Unless this is integer work, look for spinning threads: try OMP_WAIT_POLICY=passive or fewer "
               "cores."},
    {.code = "memory-bound",
     .number = 7,
     .title = "Memory-bound",
     .subject = "waiting for memory",
     .apply = rule_memory_bound,
     .limit = limit_memory_bound,
     .metric = "gbs",
     .method = "an assumed share of the CPUs' energy in those phases (memory-bound.assumed_saving)",
     .assumption = "That is an assumed saving, not a measured one.",
     .advice = "A lower CPU clock may cost such code little time. Unless EAR already lowers it, try "
               "--ear-policy=min_energy."},
    {.code = "io-stall",
     .number = 8,
     .title = "I/O stalls",
     .subject = "I/O stalls",
     .apply = rule_io_stall,
     .limit = limit_io_stall,
     .metric = "io_mbs",
     .method = "node power over the time in I/O",
     .advice = "Read and write less often or in larger pieces, or overlap I/O with computation; --darshan "
               "shows more."},
    {.code = "underused-node",
     .number = 12,
     .title = "Underused node",
     .subject = "unused CPUs",
     .apply = rule_underused_node,
     .limit = limit_underused_node,
     .metric = "cpu_util",
     .method = "the node's energy times the share of its CPUs that were not busy",
     .assumption = "That is the idle CPUs' share, and assumes that other work could have used them.",
     .advice = "Unless it needs the node's memory, ask only for the CPUs it uses, in a shared partition and "
               "without --exclusive, or run several tasks at once."},
    {.code = "idle-allocation",
     .number = 13,
     .title = "No step running",
     .apply = rule_idle_allocation,
     .metric = "dc_power",
     .method = "the allocation's energy less that of its steps, divided among the nodes by their time",
     .advice = "Move copying, compiling and other serial work to a small job of its own, and end the "
               "allocation with its last step."},
    {.code = "gap",
     .number = 9,
     .title = "Gap",
     .apply = rule_gap,
     .at_any_length = true,
     .method = "not priced: what the node did in a gap is unknown",
     .advice = "Check the node's logs for a hang or a full file system."},
    {.code = "unfinished",
     .number = 10,
     .title = "Unfinished",
     .subject = "whether it ended",
     .apply = rule_unfinished,
     .limit = limit_unfinished,
     .at_any_length = true,
     .method = "not priced: the work may or may not be lost",
     .advice = "If the job has ended, look in its output for a crash, the time limit or a lack of memory."},
    {.code = "sensor",
     .number = 11,
     .title = "Implausible sensor values",
     .apply = rule_sensor,
     .at_any_length = true,
     .method = "not priced: the readings are in doubt",
     .advice = "Tell the site, and treat this step's figures with care."},
};

_Static_assert(COUNT_OF(rules) <= MOST_SUBJECTS, "a judgement has room for every rule");

/* What a price inherits from the step's energy. */
static const char *const quality_caveats[] = {
    [QUALITY_MEASURED] = NULL,
    [QUALITY_SHARE] = "It rests on a modelled share of the node's power.",
    [QUALITY_SHARED_NODE] = "It rests on the whole node's power, which takes in any other jobs there.",
    [QUALITY_ESTIMATED] = "It rests on power that is partly estimated.",
    [QUALITY_LOWER_BOUND] = "It rests on power that may be too low.",
};

static const char *quality_caveat(const struct rule_input *input)
{
    struct energy_extent extent = job_energy_extent(input->energy, input->step);
    const struct energy *energy = energy_of_step(input);
    /* Time without records lowers the step's total, but no price. */
    extent.node_s = extent.held_s = energy->times[extent.scope].covered_s;
    return quality_caveats[energy_quality(energy, &extent)];
}

static void complete(struct finding_builder *builder, const struct rule *rule, const struct rule_input *input)
{
    struct finding *finding = &builder->finding;
    bool priced = finding->energy_j > 0;
    const char *sentences[] = {priced ? rule->assumption : NULL,
                               priced && !rule->priced_by_gpus ? quality_caveat(input) : NULL,
                               builder->note.data};
    struct buffer text = {0};
    finding_builder_describe(builder, input, &text);
    for (size_t i = 0; i < COUNT_OF(sentences); i++)
        if (sentences[i])
            buffer_format(&text, " %s", sentences[i]);
    finding->text = buffer_take(&text);
    bool lacks_power = !priced && strncmp(rule->method, "not priced", 10) != 0;
    finding->metric = rule->metric ? catalogue_by_name(rule->metric) : NULL;
    finding->method = text_copy(lacks_power ? "not priced: the records hold no power" : rule->method);
    finding->advice = text_copy(rule->advice);
}

static void apply(struct findings *findings, const struct rule *rule, struct rule_input *input)
{
    struct finding_builder builder = {.finding = {.code = rule->code,
                                                  .number = rule->number,
                                                  .title = rule->title,
                                                  .step = input->step->id,
                                                  .energy_j = NAN}};
    rule->apply(input, &builder);
    if (builder.finding.places.count > 0) {
        complete(&builder, rule, input);
        *ARRAY_PUSH(findings) = builder.finding;
    }
    free(builder.evidence);
    free(builder.note.data);
}

static void note_limit(struct judgement *judgement, const struct rule *rule, const struct rule_input *input)
{
    EACH_NODE (node) {
        enum limit limit = rule->limit ? rule->limit(input, node) : LIMIT_NONE;
        if (limit) {
            judgement->unjudged[judgement->unjudged_count].subject = rule->subject;
            judgement->unjudged[judgement->unjudged_count++].limit = limit;
            return;
        }
    }
}

static struct judgement start_judgement(const struct rule_input *input)
{
    const struct group *group = &input->step->group;
    struct judgement judgement = {.too_short = (double)group->duration_ms / 1000 < input->limits->shortest_s,
                                  .shortest_s = input->limits->shortest_s,
                                  .without_earl = true};
    for (size_t i = 0; i < group->lane_count; i++)
        judgement.without_earl &= !group->lanes[i]->under_earl;
    EACH_NODE (node)
        judgement.only_holds_steps |= history_of(input, node)->has_steps;
    judgement.only_holds_steps &= judgement.without_earl && step_is_allocation(input->step->id);
    return judgement;
}

void findings_apply_rules(struct findings *findings, struct rule_input *input, struct facts *facts,
                          struct judgement_tally *tally)
{
    const struct group *group = &input->step->group;
    input->throttled = memory_zeroed(group->node_count, sizeof(bool));
    input->uses = memory_zeroed(group->node_count, sizeof *input->uses);
    for (size_t node = 0; node < group->node_count; node++)
        input->uses[node] = node_usage_of(&input->nodes[node], energy_of_step(input), input->limits);
    struct judgement judgement = start_judgement(input);
    size_t before = findings->count;
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (rule->at_any_length || !judgement.too_short)
            apply(findings, rule, input);
        note_limit(&judgement, rule, input);
    }
    judgement_add_facts(&judgement, facts, tally);
    facts_add_integer(facts, KEY_FINDING_COUNT, (int64_t)(findings->count - before));
    if (!judgement.too_short && !judgement.only_holds_steps)
        clock_suggestion_add(input, facts);
    free(input->throttled);
    free(input->uses);
}

void findings_finish(struct findings *findings, const struct judgement_tally *tally, struct facts *facts)
{
    findings_rank(findings);
    judgement_add_job_facts(tally, facts);
    facts_add_integer(facts, KEY_FINDING_COUNT, (int64_t)findings->count);
}
