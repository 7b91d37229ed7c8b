#include "replay/analysis/summary/summary.h"

#include "replay/analysis/findings/rules.h"
#include "replay/analysis/summary/policy.h"
#include "replay/base/hostlist.h"

#include <string.h>

/* Bins get coarser as nodes get more, which bounds the memory. */
enum { ALL_BINS = 1 << 19, FEWEST_BINS = 64, MOST_BINS = 1024 };
/* The memory for the node stats of one pass, and about what a node's statistics take of it. */
enum { MOST_BATCH_BYTES = 48 << 20, STATISTICS_BYTES = 4096 };
/* EAR's times are whole seconds, so steps that follow each other may seem to overlap by this much. */
enum { ROUNDING_MS = 2000 };

/* The job's part on one node. */
struct node_total {
    struct energy energy;
    unsigned gpus;
    bool steps_overlap;
};

struct work {
    struct summary *summary;
    const struct thresholds *thresholds;
    bool findings_only;
    struct node_total *nodes;
    struct lane **by_node;       /* the job's lanes by node, then start */
    enum overlap *overlapping;   /* by step */
    size_t first_step, end_step; /* those of the current pass */
    struct node_stats **stats;   /* by step, then by its nodes */
};

static int compare_nodes_and_starts(const void *a, const void *b)
{
    const struct lane *x = *(const struct lane *const *)a;
    const struct lane *y = *(const struct lane *const *)b;
    return x->node_index != y->node_index ? COMPARE(x->node_index, y->node_index)
           : x->from_ms != y->from_ms     ? COMPARE(x->from_ms, y->from_ms)
           : x->key.step != y->key.step   ? COMPARE(x->key.step, y->key.step)
                                          : COMPARE(x->key.app, y->key.app);
}

static size_t node_run(struct lane *const *lanes, size_t count)
{
    size_t run = 1;
    while (run < count && lanes[run]->node_index == lanes[0]->node_index)
        run++;
    return run;
}

static int compare_step(const void *id, const void *step)
{
    return COMPARE(*(const uint32_t *)id, ((const struct step *)step)->id);
}

static size_t step_index(const struct job *job, const struct lane *lane)
{
    const struct step *step =
        bsearch(&lane->key.step, job->steps, job->step_count, sizeof *step, compare_step);
    return (size_t)(step - job->steps);
}

static void mark_overlap(struct work *work, const struct lane *lane, enum overlap kind)
{
    work->overlapping[step_index(work->summary->job, lane)] = kind;
    work->nodes[lane->node_index].steps_overlap = true;
}

static void find_overlaps(struct work *work, enum overlap kind)
{
    const struct lane *latest = NULL;
    for (size_t i = 0; i < work->summary->job->group.lane_count; i++) {
        const struct lane *lane = work->by_node[i];
        if (kind == OVERLAP_UNDER_EARL &&
            (!work->nodes[lane->node_index].steps_overlap || lane_is_by_daemon(lane)))
            continue;
        bool same_node = latest && lane->node_index == latest->node_index;
        /* Each of the daemon's periodic samples goes to one step only. */
        bool apart = !same_node || (lane_is_whole_node(lane) && lane_is_whole_node(latest));
        if (!apart && lane->key.step != latest->key.step &&
            MIN_OF(lane->to_ms, latest->to_ms) - lane->from_ms > ROUNDING_MS) {
            mark_overlap(work, lane, kind);
            mark_overlap(work, latest, kind);
        }
        if (!same_node || lane->to_ms > latest->to_ms)
            latest = lane;
    }
}

static double duration_s(const struct group *group)
{
    return (double)(group->to_ms - group->from_ms) / 1000;
}

static void add_text_fact(struct facts *facts, enum key key, const char *text)
{
    if (*text)
        facts_add_text(facts, key, text);
}

static void add_group_facts(const struct group *group, const char *const *names, int64_t gpus,
                            struct facts *facts)
{
    struct record context;
    if (lane_context(group->lanes[0], &context) && record_has(&context, SLOT_ARRAY_TASK)) {
        facts_add_figure(facts, KEY_ARRAY_JOB, record_number(&context, SLOT_ARRAY_JOB));
        facts_add_figure(facts, KEY_ARRAY_TASK, record_number(&context, SLOT_ARRAY_TASK));
    }
    add_text_fact(facts, KEY_USER, group->user);
    add_text_fact(facts, KEY_ACCOUNT, group->account);
    add_text_fact(facts, KEY_JOB_NAME, group->name);
    add_text_fact(facts, KEY_POLICY, group->policy);
    facts_add_text(facts, KEY_SOURCE, origin_name(group->lanes[0]->origin));
    facts_add_integer(facts, KEY_NODES, (int64_t)group->node_count);
    char *list = hostlist_compress(names, group->node_count);
    facts_add_text(facts, KEY_NODE_LIST, list);
    free(list);
    facts_add_integer(facts, KEY_GPUS, gpus);
    facts_add_integer(facts, KEY_APPLICATIONS, (int64_t)group->lane_count);
    facts_add_integer(facts, KEY_LOOPS, (int64_t)group->loop_count);
    if (group->from_ms > 0) {
        facts_add_number(facts, KEY_START_TIME, (double)group->from_ms / 1000);
        facts_add_number(facts, KEY_END_TIME, (double)group->to_ms / 1000);
    }
    facts_add_figure(facts, KEY_DURATION_S, duration_s(group));
    facts_add_figure(facts, KEY_NODE_HOURS, duration_s(group) * (double)group->node_count / 3600);
    facts_add_flag(facts, KEY_UNFINISHED, group->unfinished);
}

static struct binning binning_of(const struct group *group)
{
    size_t most_bins = MIN_OF(MAX_OF(ALL_BINS / group->node_count, (size_t)FEWEST_BINS), (size_t)MOST_BINS);
    size_t records = (size_t)MAX_OF(group->loop_count, group->lane_count) / group->node_count;
    return (struct binning){group->from_ms, group->to_ms, MIN_OF(records, most_bins)};
}

/* Averages the nodes' bins, and returns the highest power of all nodes together. */
static double follow_trends(const struct node_stats *nodes, struct step_summary *step)
{
    size_t length = step->trend_length = binning_of(&step->step->group).count;
    struct trend_sum {
        double total, seconds, of_means;
    }(*sums)[TREND_COUNT] = memory_zeroed(length, sizeof *sums);
    for (const struct node_stats *node = nodes; node < nodes + step->step->group.node_count; node++) {
        for (size_t at = 0; at < length; at++) {
            const struct bin *bin = &node->bins[at];
            for (unsigned trend = 0; trend < TREND_COUNT; trend++) {
                if (isnan(bin->means[trend]))
                    continue;
                sums[at][trend].total += (double)bin->means[trend] * bin->seconds;
                sums[at][trend].seconds += bin->seconds;
                sums[at][trend].of_means += bin->means[trend];
            }
        }
    }
    double peak_w = 0;
    step->trends = memory_zeroed(length, sizeof *step->trends);
    for (size_t at = 0; at < length; at++) {
        for (unsigned trend = 0; trend < TREND_COUNT; trend++)
            step->trends[at][trend] = (float)(sums[at][trend].total / sums[at][trend].seconds);
        peak_w = MAX_OF(peak_w, sums[at][TREND_POWER].of_means);
    }
    free(sums);
    return round(peak_w * 100) / 100;
}

const struct energy_source energy_sources[] = {{KEY_ENERGY_LOOPS_J, KEY_ENERGY_LOOPS_COVERAGE},
                                               {KEY_ENERGY_APPLICATIONS_J, KEY_ENERGY_APPLICATIONS_COVERAGE},
                                               {KEY_ENERGY_PERIODIC_J, KEY_ENERGY_PERIODIC_COVERAGE},
                                               {KEY_NONE, KEY_NONE}};

static void add_source_facts(struct facts *facts, const struct energy_source *source, double energy_j,
                             double coverage)
{
    if (energy_j > 0) {
        facts_add_figure(facts, source->energy_key, energy_j);
        facts_add_figure(facts, source->coverage_key, fmin(1, coverage));
    }
}

static void add_step_facts(struct work *work, struct step_summary *step, struct node_stats *nodes,
                           enum overlap overlapping)
{
    const struct group *group = &step->step->group;
    struct facts *facts = &step->facts;
    struct energy energy = {0};
    struct energy by_applications = {0};
    struct statistics statistics = {0};
    const char **names = memory_zeroed(group->node_count, sizeof(char *));
    int64_t gpus = 0;
    uint64_t implausible = 0;
    for (size_t i = 0; i < group->node_count; i++) {
        struct node_stats *stats = &nodes[i];
        struct node_total *node = &work->nodes[stats->lanes[0]->node_index];
        names[i] = stats->lanes[0]->key.node;
        gpus += __builtin_popcount(stats->gpus);
        implausible += stats->implausible.count;
        node->gpus |= stats->gpus;
        energy_merge(&node->energy, &stats->energy);
        energy_merge(&energy, &stats->energy);
        energy_merge(&by_applications, &stats->by_applications);
        statistics_merge(&statistics, &stats->statistics);
    }
    facts_add_integer(facts, KEY_JOB_ID, (int64_t)step->step->job->id);
    facts_add_integer(facts, KEY_STEP_ID, step->step->id);
    add_group_facts(group, names, gpus, facts);
    facts_add_flag(facts, KEY_TOO_SHORT_TO_JUDGE, duration_s(group) < work->thresholds->shortest_s);
    facts_add_flag(facts, KEY_STEPS_OVERLAP, overlapping != OVERLAP_NONE);
    facts_add_integer(facts, KEY_IMPLAUSIBLE_VALUES, (int64_t)implausible);
    energy_add_facts(&energy, group->node_count, duration_s(group), overlapping, facts);
    /* The mean makes up for nodes without data, so with poor coverage it is the better bound. */
    double peak_w = fmax(follow_trends(nodes, step), facts_number(facts, KEY_POWER_MEAN_W));
    if (peak_w > 0)
        facts_add_figure(facts, KEY_POWER_PEAK_W, peak_w);
    double node_s = duration_s(group) * (double)group->node_count;
    add_source_facts(facts, &energy_sources[0], energy.loops_j, energy.loops_s / node_s);
    add_source_facts(facts, &energy_sources[1], by_applications.total_j, by_applications.covered_s / node_s);
    if (!work->findings_only)
        policy_add_facts(group, facts);
    statistics_add_facts(&statistics, step->step->job->extras, group->node_count, duration_s(group), facts);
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
    size_t index = step_index(work->summary->job, lanes[0]);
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
    add_step_facts(work, step, work->stats[index], work->overlapping[index]);
    findings_apply_rules(&work->summary->findings,
                         &(struct rule_input){.step = step->step,
                                              .limits = work->thresholds,
                                              .nodes = work->stats[index],
                                              .binning = binning_of(&step->step->group),
                                              .energy_j = facts_number(&step->facts, KEY_ENERGY_J)});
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

/* Where steps overlap, the node is read again with all of them together, so that nothing counts twice. */
static void add_job_facts(const struct work *work)
{
    const struct job *job = work->summary->job;
    const struct group *group = &job->group;
    struct facts *facts = &work->summary->facts;
    struct energy energy = {0};
    int64_t gpus = 0;
    bool overlap = false;
    for (size_t index = 0, first = 0, count; index < group->node_count; index++, first += count) {
        struct node_total *node = &work->nodes[index];
        count = node_run(work->by_node + first, group->lane_count - first);
        if (node->steps_overlap)
            node->energy = energy_of_lanes(work->by_node + first, count, false, work->thresholds);
        energy_merge(&energy, &node->energy);
        gpus += __builtin_popcount(node->gpus);
        overlap |= node->steps_overlap;
    }
    facts_add_integer(facts, KEY_JOB_ID, (int64_t)job->id);
    facts_add_integer(facts, KEY_STEPS, (int64_t)job->step_count);
    add_group_facts(group, job->nodes, gpus, facts);
    facts_add_flag(facts, KEY_STEPS_OVERLAP, overlap);
    energy_add_facts(&energy, group->node_count, duration_s(group), OVERLAP_NONE, facts);
    double peak_w = facts_number(facts, KEY_POWER_MEAN_W);
    for (size_t i = 0; i < job->step_count; i++)
        peak_w = fmax(peak_w, facts_number(&work->summary->steps[i].facts, KEY_POWER_PEAK_W));
    facts_add_figure(facts, KEY_POWER_PEAK_W, peak_w);
}

void summary_compute(struct summary *summary, const struct job *job, const struct summary_settings *settings)
{
    struct pass pass =
        pass_of_job(job, (struct pass_settings){settings->thresholds, settings->threads, settings->reporter});
    summary_run_pass(summary, &pass, settings->findings_only);
}

void summary_run_pass(struct summary *summary, struct pass *pass, bool findings_only)
{
    const struct job *job = pass->job;
    *summary = (struct summary){.job = job, .steps = memory_zeroed(job->step_count, sizeof *summary->steps)};
    struct work work = {.summary = summary,
                        .thresholds = pass->settings.thresholds,
                        .findings_only = findings_only,
                        .stats = memory_zeroed(job->step_count, sizeof(struct node_stats *)),
                        .nodes = memory_zeroed(job->group.node_count, sizeof *work.nodes),
                        .by_node = memory_zeroed(job->group.lane_count, sizeof(struct lane *)),
                        .overlapping = memory_zeroed(job->step_count, sizeof *work.overlapping)};
    memcpy(work.by_node, job->group.lanes, job->group.lane_count * sizeof(struct lane *));
    memory_sort(work.by_node, job->group.lane_count, sizeof(struct lane *), compare_nodes_and_starts);
    find_overlaps(&work, OVERLAP_ANY);
    find_overlaps(&work, OVERLAP_UNDER_EARL);
    summarise_steps(&work, pass);
    add_job_facts(&work);
    findings_rank(&summary->findings);
    free(work.stats);
    free(work.nodes);
    free(work.by_node);
    free(work.overlapping);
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
