#include "replay/analysis/summary/job_energy.h"

#include "common/vector.h"

#include <math.h>

/* The daemon's record of a step may reach this far beyond EARL's times without making the step longer. */
enum { MOST_OVERHANG_MS = 3000 };

/* What one chunk of nodes gives to a step. */
struct step_part {
    struct energy energy, recorded;
    struct power_series on_node; /* of applications side by side on the current node */
    double node_peak_w;
};

struct energy_part {
    struct step_part **steps; /* NULL where the chunk has none of the step */
    ARRAY(struct step_part *) divided;
    struct power_series on_node; /* of all that runs side by side on the current node */
    double node_peak_w;
    const struct lane *lane; /* of the last entry */
    size_t step;
};

static struct step_part *find_step(const struct job_energy *energy, struct energy_part *part,
                                   const struct lane *lane)
{
    if (!part->steps)
        part->steps = memory_zeroed(energy->job->step_count, sizeof(struct step_part *));
    if (lane != part->lane)
        part->step = (size_t)(job_step_of(energy->job, lane) - energy->job->steps);
    part->lane = lane;
    if (!part->steps[part->step])
        part->steps[part->step] = memory_zeroed(1, sizeof(struct step_part));
    return part->steps[part->step];
}

static void add_entry(void *context, void *own, const struct ledger_entry *entry)
{
    struct job_energy *energy = context;
    struct energy_part *part = own;
    struct step_part *step = find_step(energy, part, entry->lane);
    energy_add(&step->energy, entry);
    if (entry->begin_ms == entry->end_ms || entry->overlaps_by_rounding)
        return;
    step->node_peak_w = MAX_OF(step->node_peak_w, entry->power_w);
    if (entry->step_part < 1) {
        if (step->on_node.changes.capacity == 0)
            *ARRAY_PUSH(&part->divided) = step;
        power_series_add(&step->on_node, entry->begin_ms, entry->end_ms, entry->power_w);
    }
    if (entry->job_part < entry->step_part || (entry->job_part < 1 && energy->job->step_count > 1))
        power_series_add(&part->on_node, entry->begin_ms, entry->end_ms, entry->power_w);
    if (energy->job->steps[part->step].group.node_count > 1 && energy->job->step_count > 1)
        power_series_add(&energy->steps[part->step].series, entry->begin_ms, entry->end_ms, entry->power_w);
    if (energy->job->group.node_count > 1)
        power_series_add(&energy->whole.series, entry->begin_ms, entry->end_ms, entry->power_w);
}

/* A run has its node to itself. */
VECTORISED static void add_run(void *context, void *own, const struct entry_run *run)
{
    struct job_energy *energy = context;
    struct energy_part *part = own;
    struct step_part *step = find_step(energy, part, run->mean.lane);
    energy_add(&step->energy, &run->mean);
    step->node_peak_w = vector_highest(run->power_w, run->count, step->node_peak_w);
    if (energy->job->steps[part->step].group.node_count > 1 && energy->job->step_count > 1)
        power_series_add_run(&energy->steps[part->step].series, run);
    if (energy->job->group.node_count > 1)
        power_series_add_run(&energy->whole.series, run);
}

static void add_recorded_entry(void *context, void *part, const struct ledger_entry *entry)
{
    energy_add(&find_step(context, part, entry->lane)->recorded, entry);
}

static void raise_to_peak(double *peak_w, struct power_series *series)
{
    *peak_w = fmax(*peak_w, power_series_peak_w(series));
    power_series_destroy(series);
}

static void end_node(void *context, void *own)
{
    (void)context;
    struct energy_part *part = own;
    for (size_t i = 0; i < part->divided.count; i++)
        raise_to_peak(&part->divided.items[i]->node_peak_w, &part->divided.items[i]->on_node);
    part->divided.count = 0;
    raise_to_peak(&part->node_peak_w, &part->on_node);
}

static void finish(void *context, void *own, size_t count)
{
    struct job_energy *energy = context;
    for (struct energy_part *part = own; part < (struct energy_part *)own + count; part++) {
        for (size_t i = 0; part->steps && i < energy->job->step_count; i++) {
            const struct step_part *step = part->steps[i];
            if (!step)
                continue;
            energy_merge(&energy->steps[i].energy, &step->energy);
            energy_merge(&energy->steps[i].recorded, &step->recorded);
            energy->steps[i].node_peak_w = fmax(energy->steps[i].node_peak_w, step->node_peak_w);
            free(part->steps[i]);
        }
        energy->whole.node_peak_w = fmax(energy->whole.node_peak_w, part->node_peak_w);
        free(part->steps);
        free(part->divided.items);
    }
    for (size_t i = 0; i < energy->job->step_count; i++) {
        energy_merge(&energy->whole.energy, &energy->steps[i].energy);
        energy->whole.node_peak_w = fmax(energy->whole.node_peak_w, energy->steps[i].node_peak_w);
    }
}

static void expect_entries(struct power_series *series, const struct group *group)
{
    if (group->node_count > 1)
        power_series_expect(series, group->from_ms, group->to_ms, group->loop_count);
}

void job_energy_add_to_pass(struct job_energy *energy, struct pass *pass)
{
    const struct job *job = pass->job;
    *energy = (struct job_energy){.job = job, .steps = memory_zeroed(job->step_count, sizeof *energy->steps)};
    expect_entries(&energy->whole.series, &job->group);
    for (size_t i = 0; i < job->step_count && job->step_count > 1; i++)
        expect_entries(&energy->steps[i].series, &job->steps[i].group);
    *ARRAY_PUSH(&pass->consumers) = (struct consumer){.context = energy,
                                                      .part_bytes = sizeof(struct energy_part),
                                                      .add_entry = add_entry,
                                                      .add_run = add_run,
                                                      .add_recorded_entry = add_recorded_entry,
                                                      .end_node = end_node,
                                                      .finish = finish};
}

void job_energy_destroy(struct job_energy *energy)
{
    for (size_t i = 0; energy->steps && i < energy->job->step_count; i++)
        power_series_destroy(&energy->steps[i].series);
    power_series_destroy(&energy->whole.series);
    free(energy->steps);
}

static const struct group_energy *sums_of(const struct job_energy *energy, const struct step *step)
{
    return step ? &energy->steps[step - energy->job->steps] : &energy->whole;
}

/* The group's span, widened by what the daemon measured before EARL began or after it ended. */
static void find_span(const struct group *group, const struct energy *energy, int64_t *from_ms,
                      int64_t *to_ms)
{
    bool earlier = energy->last_ms && group->from_ms - energy->first_ms > MOST_OVERHANG_MS;
    *from_ms = earlier ? energy->first_ms : group->from_ms;
    *to_ms = energy->last_ms - group->to_ms > MOST_OVERHANG_MS ? energy->last_ms : group->to_ms;
}

enum energy_scope job_energy_scope(const struct job *job)
{
    return job->lacks_apps ? SCOPE_OF_APPS : job->lacks_steps ? SCOPE_OF_STEPS : SCOPE_OF_JOBS;
}

struct holding job_energy_holding(const struct job *job, const struct energy *energy, size_t index)
{
    struct holding holding = job->holdings.items[index];
    int64_t from_ms;
    int64_t to_ms;
    find_span(&job->group, energy, &from_ms, &to_ms);
    int64_t earlier_ms = holding.from_ms == job->group.from_ms ? holding.from_ms - from_ms : 0;
    int64_t later_ms = holding.to_ms == job->group.to_ms ? to_ms - holding.to_ms : 0;
    return (struct holding){holding.node_index,
                            holding.from_ms - earlier_ms,
                            holding.to_ms + later_ms,
                            holding.used_from_ms - earlier_ms,
                            holding.used_to_ms + later_ms,
                            holding.used_share};
}

void job_energy_merge_extents(struct energy_extent *extent, const struct energy_extent *other)
{
    extent->scope = extent->nodes > 0 ? MIN_OF(extent->scope, other->scope) : other->scope;
    extent->node_s += other->node_s;
    extent->held_s += other->held_s;
    extent->nodes += other->nodes;
}

void job_energy_add_peak(struct power_series *series, double least_w, struct facts *facts)
{
    /* The mean makes up for nodes without data, so with poor coverage it is the better bound. */
    double peak_w = round(fmax(power_series_peak_w(series), least_w) * 100) / 100;
    facts_add_figure(facts, KEY_POWER_PEAK_W, fmax(peak_w, facts_number(facts, KEY_POWER_MEAN_W)));
}

struct energy_extent job_energy_extent(const struct job_energy *energy, const struct step *step)
{
    const struct job *job = energy->job;
    const struct group *group = step ? &step->group : &job->group;
    int64_t from_ms;
    int64_t to_ms;
    find_span(group, &sums_of(energy, step)->energy, &from_ms, &to_ms);
    double more_s = (double)(to_ms - from_ms - (group->to_ms - group->from_ms)) / 1000;
    return (struct energy_extent){.scope =
                                      MIN_OF(job_energy_scope(job), step ? SCOPE_OF_STEPS : SCOPE_OF_JOBS),
                                  .duration_s = (double)group->duration_ms / 1000 + more_s,
                                  .node_s = group->node_s + more_s * (double)group->node_count,
                                  .held_s = group->held_s + more_s * (double)group->node_count,
                                  .nodes = group->node_count};
}

static void add_source_facts(struct facts *facts, enum key energy_key, enum key coverage_key, double energy_j,
                             double coverage)
{
    if (energy_j > 0) {
        facts_add_figure(facts, energy_key, energy_j);
        facts_add_figure(facts, coverage_key, fmin(1, coverage));
    }
}

void job_energy_add_facts(struct job_energy *energy, const struct step *step, struct facts *facts)
{
    const struct job *job = energy->job;
    const struct group *group = step ? &step->group : &job->group;
    const struct group_energy *sums = sums_of(energy, step);
    struct energy_extent extent = job_energy_extent(energy, step);
    int64_t from_ms;
    int64_t to_ms;
    find_span(group, &sums->energy, &from_ms, &to_ms);
    if (job_has_dates(job)) {
        facts_add_number(facts, KEY_START_TIME, (double)from_ms / 1000);
        facts_add_number(facts, KEY_END_TIME, (double)to_ms / 1000);
    }
    facts_add_figure(facts, KEY_DURATION_S, extent.duration_s);
    facts_add_figure(facts, KEY_NODE_HOURS, extent.node_s / 3600);
    facts_add_flag(facts, KEY_STEPS_OVERLAP, sums->energy.doubts_j[DOUBT_SPLIT_STEPS] > 0);
    energy_add_facts(&sums->energy, &extent, facts);
    if (sums->node_peak_w > 0) {
        struct power_series *series =
            step && job->step_count > 1 ? &energy->steps[step - job->steps].series : &energy->whole.series;
        job_energy_add_peak(series, sums->node_peak_w, facts);
        facts_add_figure(facts, KEY_NODE_POWER_PEAK_W, sums->node_peak_w);
    }
    if (!step)
        return;
    add_source_facts(facts, KEY_ENERGY_LOOPS_J, KEY_ENERGY_LOOPS_COVERAGE, sums->energy.loops_j,
                     sums->energy.loops_s / extent.node_s);
    /* An application record cannot say how much of its energy fell within a window. */
    if (!job->lacks_time || group->loop_count == 0)
        add_source_facts(facts, KEY_ENERGY_APPLICATIONS_J, KEY_ENERGY_APPLICATIONS_COVERAGE,
                         sums->recorded.total_j,
                         sums->recorded.times[extent.scope].covered_s / extent.node_s);
}
