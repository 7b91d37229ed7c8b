#include "replay/analysis/summary/summary.h"

#include "replay/analysis/findings/rules.h"
#include "replay/analysis/summary/job_energy.h"
#include "replay/analysis/summary/job_means.h"
#include "replay/analysis/summary/job_part.h"
#include "replay/analysis/summary/policy.h"
#include "replay/base/hostlist.h"

#include <math.h>
#include <string.h>

/* Bins get coarser as nodes get more, which bounds the memory. */
enum { ALL_BINS = 1 << 19, FEWEST_BINS = 64, MOST_BINS = 1024 };
/* The memory for the node stats of one pass, and about what a node's statistics take of it. */
enum { MOST_BATCH_BYTES = 48 << 20, STATISTICS_BYTES = 4096 };

struct work {
    struct summary *summary;
    const struct thresholds *thresholds;
    bool findings_only;
    struct job_energy energy;
    struct node_history *histories;
    struct judgement_tally tally;
    unsigned *gpus;              /* by node: a bit for each that any step had */
    size_t first_step, end_step; /* those of the current pass */
    struct node_stats **stats;   /* by step, then by its nodes */
};

static size_t node_run(struct lane *const *lanes, size_t count)
{
    size_t run = 1;
    while (run < count && lanes[run]->node_index == lanes[0]->node_index)
        run++;
    return run;
}

static void add_text_fact(struct facts *facts, enum key key, const char *text)
{
    if (*text)
        facts_add_text(facts, key, text);
}

/*
 * The launcher's count, else EAR's. That is a count of ranks only from EARL in an MPI program: EARL gives any
 * other program 1, and the daemon gives the node's CPUs.
 */
static double ranks_of(const struct lane *lane)
{
    struct record record;
    if (lane_context(lane, &record) && record_has(&record, SLOT_RANKS))
        return record_number(&record, SLOT_RANKS);
    bool is_mpi = lane_application(lane, 0, &record) && application_is_by_earl(lane, &record) &&
                  record_number(&record, SLOT_PROCESSES) > 1;
    return is_mpi ? record_number(&record, SLOT_PROCESSES) : 0;
}

static void add_ranks(const struct group *group, struct facts *facts)
{
    double most = 0;
    for (size_t i = 0; i < group->lane_count; i++)
        most = fmax(most, ranks_of(group->lanes[i]));
    if (most > 0 && most <= INT32_MAX)
        facts_add_integer(facts, KEY_RANKS, (int64_t)most);
}

static void add_group_facts(const struct job *job, const struct group *group, const char *const *names,
                            int64_t gpus, struct facts *facts)
{
    if (job->in_array) {
        facts_add_integer(facts, KEY_ARRAY_JOB, (int64_t)job->array_job);
        facts_add_integer(facts, KEY_ARRAY_TASK, (int64_t)job->array_task);
    }
    if (job_is_partial(job))
        add_text_fact(facts, KEY_SELECTION, job->selection);
    add_text_fact(facts, KEY_USER, group->user);
    add_text_fact(facts, KEY_ACCOUNT, group->account);
    add_text_fact(facts, KEY_JOB_NAME, group->name);
    add_text_fact(facts, KEY_POLICY, group->policy);
    facts_add_text(facts, KEY_SOURCE, origin_name(group->lanes[0]->origin));
    facts_add_integer(facts, KEY_NODES, (int64_t)group->node_count);
    char *list = hostlist_compress(names, group->node_count);
    facts_add_text(facts, KEY_NODE_LIST, list);
    free(list);
    add_ranks(group, facts);
    facts_add_integer(facts, KEY_GPUS, gpus);
    facts_add_integer(facts, KEY_APPLICATIONS, (int64_t)group->lane_count);
    facts_add_integer(facts, KEY_LOOPS, (int64_t)job_part_count_loops(group));
    facts_add_flag(facts, KEY_UNFINISHED, group->ending == ENDING_MISSING);
    if (job->runs.count > 1)
        facts_add_integer(facts, KEY_RUNS, (int64_t)job_part_count_runs(job, group));
}

/* A step that ran programs of several names is a workflow. */
static void add_program_count(const struct group *group, struct facts *facts)
{
    const char **names = memory_zeroed(group->lane_count, sizeof(char *));
    size_t count = 0;
    for (size_t i = 0; i < group->lane_count; i++)
        if (group->lanes[i]->under_earl && *group->lanes[i]->name)
            names[count++] = group->lanes[i]->name;
    count = text_sort_distinct(names, count);
    if (count > 1)
        facts_add_integer(facts, KEY_PROGRAMS, (int64_t)count);
    free(names);
}

static struct binning binning_of(const struct group *group)
{
    size_t most_bins = MIN_OF(MAX_OF(ALL_BINS / group->node_count, (size_t)FEWEST_BINS), (size_t)MOST_BINS);
    size_t records = (size_t)MAX_OF(group->loop_count, group->lane_count) / group->node_count;
    return (struct binning){group->from_ms, group->to_ms, MIN_OF(records, most_bins)};
}

/* Averages the nodes' bins. */
static void follow_trends(const struct node_stats *nodes, struct step_summary *step)
{
    size_t length = step->trend_length = binning_of(&step->step->group).count;
    struct trend_sum {
        double total, seconds;
    }(*sums)[TREND_COUNT] = memory_zeroed(length, sizeof *sums);
    for (const struct node_stats *node = nodes; node < nodes + step->step->group.node_count; node++) {
        for (size_t at = 0; at < length; at++) {
            const struct bin *bin = &node->bins[at];
            for (unsigned trend = 0; trend < TREND_COUNT; trend++) {
                if (isnan(bin->means[trend]))
                    continue;
                sums[at][trend].total += (double)bin->means[trend] * bin->seconds;
                sums[at][trend].seconds += bin->seconds;
            }
        }
    }
    step->trends = memory_zeroed(length, sizeof *step->trends);
    for (size_t at = 0; at < length; at++)
        for (unsigned trend = 0; trend < TREND_COUNT; trend++)
            step->trends[at][trend] = (float)(sums[at][trend].total / sums[at][trend].seconds);
    free(sums);
}

const struct energy_source energy_sources[] = {{KEY_ENERGY_LOOPS_J, KEY_ENERGY_LOOPS_COVERAGE},
                                               {KEY_ENERGY_APPLICATIONS_J, KEY_ENERGY_APPLICATIONS_COVERAGE},
                                               {KEY_ENERGY_PERIODIC_J, KEY_ENERGY_PERIODIC_COVERAGE},
                                               {KEY_NONE, KEY_NONE}};

static void add_step_facts(struct work *work, struct step_summary *step, struct node_stats *nodes)
{
    const struct group *group = &step->step->group;
    struct facts *facts = &step->facts;
    struct statistics statistics = {0};
    const char **names = memory_zeroed(group->node_count, sizeof(char *));
    int64_t gpus = 0;
    uint64_t implausible = 0;
    double bridged_s = 0;
    double gap_s = 0;
    for (size_t i = 0; i < group->node_count; i++) {
        struct node_stats *stats = &nodes[i];
        names[i] = stats->lanes[0]->key.node;
        gpus += __builtin_popcount(stats->gpus);
        implausible += stats->implausible.count;
        bridged_s += stats->bridged_s;
        gap_s += stats->gap_s;
        work->gpus[stats->lanes[0]->node_index] |= stats->gpus;
        if (!job_part_cuts_record(stats->lanes, stats->lane_count))
            statistics_merge(&statistics, &stats->statistics);
    }
    double duration_s = (double)group->duration_ms / 1000;
    facts_add_integer(facts, KEY_JOB_ID, (int64_t)step->step->job->id);
    facts_add_integer(facts, KEY_STEP_ID, step->step->id);
    add_group_facts(step->step->job, group, names, gpus, facts);
    add_program_count(group, facts);
    facts_add_flag(facts, KEY_TOO_SHORT_TO_JUDGE, duration_s < work->thresholds->shortest_s);
    facts_add_integer(facts, KEY_IMPLAUSIBLE_VALUES, (int64_t)implausible);
    job_energy_add_facts(&work->energy, step->step, facts);
    facts_add_figure(facts, KEY_INTERPOLATED_S, bridged_s);
    facts_add_figure(facts, KEY_GAP_S, gap_s);
    follow_trends(nodes, step);
    step->own_node_s = group->node_s;
    if (step_is_allocation(step->step->id))
        step->own_node_s =
            known(group->node_s - work->energy.steps[step - work->summary->steps].energy.yielded_s);
    if (!work->findings_only && !job_part_cuts_time(group))
        policy_add_facts(group, facts);
    statistics_add_facts(&statistics, step->step->job->extras, group->node_count,
                         group->node_s / (double)group->node_count, facts);
    free(statistics.items);
    free(names);
}

static int compare_first_lanes(const void *lanes, const void *stats)
{
    return COMPARE((struct lane *const *)lanes, ((const struct node_stats *)stats)->lanes);
}

static bool read_step(void *context, const struct lane_feed *feed, struct lane *const *lanes, size_t count)
{
    (void)count;
    const struct work *work = context;
    size_t index = (size_t)(job_step_of(work->summary->job, lanes[0]) - work->summary->job->steps);
    if (index < work->first_step || index >= work->end_step)
        return false;
    const struct group *group = &work->summary->job->steps[index].group;
    struct binning binning = binning_of(group);
    struct node_stats *stats =
        bsearch(lanes, work->stats[index], group->node_count, sizeof *stats, compare_first_lanes);
    node_stats_compute(stats, &binning, feed, !work->findings_only);
    return true;
}

/* Moves on to the next steps, as many as fit in memory and at least one. */
static void open_steps(struct work *work)
{
    const struct job *job = work->summary->job;
    work->first_step = work->end_step;
    for (size_t bytes = 0; work->end_step < job->step_count; work->end_step++) {
        const struct group *group = &job->steps[work->end_step].group;
        size_t bin_bytes = binning_of(group).count * sizeof(struct bin);
        bytes += group->node_count * (sizeof(struct node_stats) + STATISTICS_BYTES + bin_bytes);
        if (bytes > MOST_BATCH_BYTES && work->end_step > work->first_step)
            return;
        struct node_stats *stats = work->stats[work->end_step] =
            memory_zeroed(group->node_count, sizeof *stats);
        for (size_t node = 0, first = 0; node < group->node_count; first += stats[node++].lane_count) {
            stats[node].lanes = group->lanes + first;
            stats[node].lane_count = node_run(group->lanes + first, group->lane_count - first);
        }
    }
}

static void summarise_step(struct work *work, size_t index)
{
    struct step_summary *step = &work->summary->steps[index];
    step->step = &work->summary->job->steps[index];
    add_step_facts(work, step, work->stats[index]);
    findings_apply_rules(&work->summary->findings,
                         &(struct rule_input){.step = step->step,
                                              .limits = work->thresholds,
                                              .nodes = work->stats[index],
                                              .binning = binning_of(&step->step->group),
                                              .energy = &work->energy,
                                              .histories = work->histories},
                         &step->facts, &work->tally);
    for (size_t node = 0; node < step->step->group.node_count; node++)
        node_stats_destroy(&work->stats[index][node]);
    free(work->stats[index]);
}

static void summarise_steps(struct work *work, struct pass *pass)
{
    const struct job *job = pass->job;
    while (work->end_step < job->step_count) {
        open_steps(work);
        const struct group *last = &job->steps[work->end_step - 1].group;
        if (pass->consumers.count == 0) {
            pass->first_lane = (size_t)(job->steps[work->first_step].group.lanes - job->group.lanes);
            pass->end_lane = (size_t)(last->lanes - job->group.lanes) + last->lane_count;
        }
        *ARRAY_PUSH(&pass->consumers) = (struct consumer){.context = work, .read_step = read_step};
        pass_run(pass);
        for (size_t i = work->first_step; i < work->end_step; i++)
            summarise_step(work, i);
    }
}

static void add_job_facts(struct work *work)
{
    const struct job *job = work->summary->job;
    struct facts *facts = &work->summary->facts;
    int64_t gpus = 0;
    for (size_t node = 0; node < job->group.node_count; node++)
        gpus += __builtin_popcount(work->gpus[node]);
    facts_add_integer(facts, KEY_JOB_ID, (int64_t)job->id);
    facts_add_integer(facts, KEY_STEPS, (int64_t)job->step_count);
    add_group_facts(job, &job->group, job->nodes, gpus, facts);
    job_energy_add_facts(&work->energy, NULL, facts);
    static const enum key summed[] = {KEY_INTERPOLATED_S, KEY_GAP_S};
    for (size_t key = 0; key < COUNT_OF(summed); key++) {
        double sum = 0;
        for (size_t i = 0; i < job->step_count; i++)
            sum += facts_number(&work->summary->steps[i].facts, summed[key]);
        facts_add_figure(facts, summed[key], sum);
    }
    work->summary->energy = work->energy.whole.energy;
    work->summary->extent = job_energy_extent(&work->energy, NULL);
    job_means_add_facts(work->summary->steps, job->step_count, facts);
}

struct pass_settings summary_pass_settings(const struct summary_settings *settings)
{
    return (struct pass_settings){settings->thresholds, settings->threads, settings->reporter};
}

void summary_compute(struct summary *summary, const struct job *job, const struct summary_settings *settings)
{
    struct pass pass = pass_of_job(job, summary_pass_settings(settings));
    summary_run_pass(summary, &pass, false);
}

void summary_run_pass(struct summary *summary, struct pass *pass, bool findings_only)
{
    const struct job *job = pass->job;
    *summary = (struct summary){.job = job, .steps = memory_zeroed(job->step_count, sizeof *summary->steps)};
    struct work work = {.summary = summary,
                        .thresholds = pass->settings.thresholds,
                        .findings_only = findings_only,
                        .histories = node_histories_of(job),
                        .stats = memory_zeroed(job->step_count, sizeof(struct node_stats *)),
                        .gpus = memory_zeroed(job->group.node_count, sizeof(unsigned))};
    job_energy_add_to_pass(&work.energy, pass);
    summarise_steps(&work, pass);
    add_job_facts(&work);
    findings_finish(&summary->findings, &work.tally, &summary->facts);
    free(work.histories);
    free(work.stats);
    free(work.gpus);
    job_energy_destroy(&work.energy);
}

void summary_destroy(struct summary *summary)
{
    for (size_t i = 0; summary->steps && i < summary->job->step_count; i++) {
        facts_destroy(&summary->steps[i].facts);
        free(summary->steps[i].trends);
        free(summary->steps[i].logs.items);
    }
    free(summary->steps);
    facts_destroy(&summary->facts);
    findings_destroy(&summary->findings);
    *summary = (struct summary){0};
}

bool summary_cross_check(struct facts *facts, double tolerance)
{
    double lowest_j = NAN;
    double highest_j = NAN;
    double lowest_scaled_j = NAN;
    double highest_scaled_j = NAN;
    unsigned sources = 0;
    for (const struct energy_source *source = energy_sources; source->energy_key; source++) {
        double energy_j = facts_number(facts, source->energy_key);
        double scaled_j = energy_j / facts_number(facts, source->coverage_key);
        sources += energy_j > 0;
        lowest_j = fmin(lowest_j, energy_j);
        highest_j = fmax(highest_j, energy_j);
        lowest_scaled_j = fmin(lowest_scaled_j, scaled_j);
        highest_scaled_j = fmax(highest_scaled_j, scaled_j);
    }
    bool disagree =
        highest_j > (1 + tolerance) * lowest_j && highest_scaled_j > (1 + tolerance) * lowest_scaled_j;
    if (sources > 1)
        facts_add_flag(facts, KEY_ENERGIES_DISAGREE, disagree);
    return disagree;
}
