#include "replay/analysis/compare/compared_runs.h"

#include "replay/analysis/summary/job_means.h"

#include <inttypes.h>
#include <math.h>

/* A step with less of the node time of its job's largest step prepares or tidies up. */
static const double MINOR_STEP = 0.05;
/* Steps are repeats if their times and their work are within this factor, and their MPI shares this near. */
static const double ALIKE = 1.25, ALIKE_MPI_POINTS = 15;
/* A run stopped early if it has less of the usual work, or where that is not counted of the node time. */
static const double LEAST_WORK = 0.5, LEAST_NODE_TIME = 0.1;

struct phrase compared_run_name(const struct compared_run *run)
{
    struct phrase name;
    snprintf(name.text, sizeof name.text, "%" PRIu64 "%s%.20s", run->job->id, run->step ? "." : "",
             run->step ? step_name(run->step->id).text : "");
    return name;
}

static struct compared_run make_run(const struct summary *summary, const struct step_summary *step,
                                    const struct step_summary *main_step)
{
    const struct facts *facts = step ? &step->facts : &summary->facts;
    double duration_s = facts_number(facts, KEY_DURATION_S);
    double energy_j = facts_number(facts, KEY_ENERGY_J);
    struct compared_run run = {
        .job = summary->job,
        .step = step ? step->step : NULL,
        .setting = run_setting_of_step(main_step),
        .figures = {duration_s, facts_number(facts, KEY_POWER_MEAN_W), energy_j, energy_j * duration_s},
        .work_gflop = facts_number(facts, KEY_WORK_GFLOP),
        .mpi_percent = facts_number(facts, KEY_PERC_MPI_MEAN),
        .clock_khz = facts_number(facts, KEY_AVG_CPUFREQ_MEAN),
        .method = text_copy(facts_text(facts, KEY_ENERGY_METHOD)),
        .steps_overlap = facts_number(facts, KEY_STEPS_OVERLAP) > 0};
    run.setting.numbers[FACTOR_NODES] = facts_number(facts, KEY_NODES);
    while (run.quality < QUALITY_LOWER_BOUND &&
           strcmp(energy_quality_name(run.quality), facts_text(facts, KEY_ENERGY_QUALITY)) != 0)
        run.quality++;
    const struct group *group = step ? &step->step->group : &summary->job->group;
    if (group->ending != ENDING_PAST)
        run.set_aside = text_copy("unfinished: no application record reports its end");
    else if (group->unfinished)
        run.set_aside = text_copy("requeued: its figures take in a run that did not end");
    else if (!(energy_j > 0 && duration_s > 0))
        run.set_aside = text_copy("its records hold no plausible power");
    return run;
}

void compared_runs_add(struct compared_runs *runs, const struct summary *summary)
{
    const struct step_summary *end = summary->steps + summary->job->step_count;
    const struct step_summary *largest = summary->steps;
    for (const struct step_summary *step = summary->steps; step < end; step++)
        if (step_did_work(step, &summary->facts) && step->step->group.node_s > largest->step->group.node_s)
            largest = step;
    *ARRAY_PUSH(runs) = make_run(summary, NULL, largest);
    /* Beside several steps, the batch step is only the time and the nodes that they leave. */
    bool several = summary->job->step_count > 2 && !step_is_allocation(summary->steps[1].step->id);
    for (const struct step_summary *step = summary->steps; step < end; step++)
        if (several ? !step_is_allocation(step->step->id) : step_did_work(step, &summary->facts))
            *ARRAY_PUSH(runs) = make_run(summary, step, step);
}

static double node_s(const struct compared_run *run)
{
    return run->figures[RUN_TIME] * run->setting.numbers[FACTOR_NODES];
}

/* False if either is unknown. */
static bool differ(double a, double b)
{
    return a > ALIKE * b || b > ALIKE * a;
}

/* A job's entry, and after it those of its steps. */
struct job_runs {
    struct compared_run *job, *end;
    const struct compared_run *largest;
    enum { STEPS_REPEAT, STEPS_ARE_STAGES, STEPS_VARY } steps;
};

static bool is_minor(const struct job_runs *found, const struct compared_run *step)
{
    return node_s(step) < MINOR_STEP * node_s(found->largest);
}

static struct job_runs examine_job(struct compared_run *job, const struct compared_run *end)
{
    const unsigned of_ear = FACTOR_BIT(POLICY) | FACTOR_BIT(THRESHOLD) | FACTOR_BIT(CLOCK);
    struct job_runs found = {job, job + 1, job + 1, job->steps_overlap ? STEPS_ARE_STAGES : STEPS_REPEAT};
    for (; found.end < end && found.end->step; found.end++)
        if (node_s(found.end) > node_s(found.largest))
            found.largest = found.end;
    const struct compared_run *largest = found.largest;
    for (const struct compared_run *step = job + 1; step < found.end; step++) {
        if (is_minor(&found, step) || step->set_aside)
            continue;
        unsigned factors = run_setting_differences(&step->setting, &largest->setting);
        unsigned asked = factors & ~(step->setting.measured | largest->setting.measured);
        bool other_work = differ(step->work_gflop, largest->work_gflop) || factors & FACTOR_BIT(NAME) ||
                          step->setting.without_earl != largest->setting.without_earl;
        bool same_work = !other_work && step->work_gflop > 0 && largest->work_gflop > 0;
        if ((!other_work && (asked & of_ear || factors & FACTOR_BIT(GPU_CLOCK))) || (same_work && factors))
            found.steps = STEPS_VARY;
        else if (found.steps == STEPS_REPEAT &&
                 (other_work || factors ||
                  fabs(step->mpi_percent - largest->mpi_percent) > ALIKE_MPI_POINTS ||
                  differ(step->figures[RUN_TIME], largest->figures[RUN_TIME])))
            found.steps = STEPS_ARE_STAGES;
    }
    return found;
}

static enum run_kind find_kind(const struct compared_runs *runs)
{
    bool stages = false;
    size_t jobs = 0;
    struct compared_run *end = runs->items + runs->count;
    for (struct compared_run *job = runs->items; job < end; jobs++) {
        struct job_runs found = examine_job(job, end);
        if (found.steps == STEPS_VARY)
            return RUNS_ARE_STEPS;
        stages |= found.steps == STEPS_ARE_STAGES;
        job = found.end;
    }
    return stages && jobs > 1 ? RUNS_ARE_JOBS : RUNS_ARE_STEPS;
}

static void set_minor_steps_aside(struct compared_runs *runs)
{
    struct compared_run *end = runs->items + runs->count;
    for (struct compared_run *job = runs->items; job < end;) {
        struct job_runs found = examine_job(job, end);
        for (struct compared_run *step = job + 1; step < found.end; step++)
            if (!step->set_aside && is_minor(&found, step))
                step->set_aside = text_format("too short beside %s to be the same task",
                                              compared_run_name(found.largest).text);
        job = found.end;
    }
}

static int compare_names(const void *a, const void *b)
{
    return run_setting_compare(&(*(struct compared_run *const *)a)->setting,
                               &(*(struct compared_run *const *)b)->setting,
                               FACTOR_BIT(NAME) | FACTOR_BIT(GPUS));
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* A program that fails still gets its record, and would be the fastest and the cheapest. */
static void set_stopped_aside(struct compared_run **runs, size_t count)
{
    bool counted = true;
    for (size_t i = 0; i < count; i++)
        counted &= runs[i]->work_gflop > 0 && runs[i]->setting.numbers[FACTOR_GPUS] == 0;
    double *amounts = memory_zeroed(count, sizeof *amounts);
    for (size_t i = 0; i < count; i++)
        amounts[i] = counted ? runs[i]->work_gflop : node_s(runs[i]);
    memory_sort(amounts, count, sizeof *amounts, compare_numbers);
    double usual = amounts[(count - 1) / 2];
    /* Runs of all sizes have no usual one. */
    size_t near = 0;
    for (size_t i = 0; i < count; i++)
        near += counted ? !differ(amounts[i], usual) : amounts[i] <= 2 * usual && usual <= 2 * amounts[i];
    for (size_t i = 0; i < count && 2 * near > count; i++) {
        double share = (counted ? runs[i]->work_gflop : node_s(runs[i])) / usual;
        if (share < (counted ? LEAST_WORK : LEAST_NODE_TIME))
            runs[i]->set_aside = text_format("seems to have stopped early, with %.2g%% of the usual %s",
                                             100 * share, counted ? "floating-point work" : "node time");
    }
    free(amounts);
}

static void check_programs(struct compared_runs *runs)
{
    struct compared_run **sorted = memory_zeroed(runs->count, sizeof(struct compared_run *));
    size_t count = 0;
    for (size_t i = 0; i < runs->count; i++)
        if (!runs->items[i].set_aside)
            sorted[count++] = &runs->items[i];
    memory_sort(sorted, count, sizeof(struct compared_run *), compare_names);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_names(&sorted[first], &sorted[end]) == 0)
            end++;
        set_stopped_aside(sorted + first, end - first);
    }
    free(sorted);
}

/* A GPU clock that is known for only some runs, and is the same in those, was not varied. */
static void align_clocks(struct compared_runs *runs)
{
    struct run_setting **settings = memory_zeroed(runs->count, sizeof(struct run_setting *));
    for (size_t i = 0; i < runs->count; i++)
        settings[i] = &runs->items[i].setting;
    run_settings_align_clocks(settings, runs->count);
    double lowest_khz = INFINITY;
    double highest_khz = 0;
    for (size_t i = 0; i < runs->count; i++) {
        double khz = runs->items[i].set_aside ? 0 : settings[i]->numbers[FACTOR_GPU_CLOCK];
        lowest_khz = khz > 0 ? fmin(lowest_khz, khz) : lowest_khz;
        highest_khz = fmax(highest_khz, khz);
    }
    for (size_t i = 0; i < runs->count && lowest_khz >= highest_khz; i++)
        settings[i]->numbers[FACTOR_GPU_CLOCK] = 0;
    free(settings);
}

static void run_destroy(struct compared_run *run)
{
    free(run->method);
    free(run->set_aside);
}

void compared_runs_choose(struct compared_runs *runs, enum run_kind kind)
{
    align_clocks(runs);
    struct compared_run *end = runs->items + runs->count;
    for (struct compared_run *run = runs->items; run < end; run++)
        run->has_one_setting = run->step || examine_job(run, end).steps != STEPS_VARY;
    if (kind == RUNS_AS_FOUND && (kind = find_kind(runs)) == RUNS_ARE_STEPS)
        set_minor_steps_aside(runs);
    size_t kept = 0;
    for (size_t i = 0; i < runs->count; i++) {
        if ((runs->items[i].step != NULL) == (kind == RUNS_ARE_STEPS))
            runs->items[kept++] = runs->items[i];
        else
            run_destroy(&runs->items[i]);
    }
    runs->count = kept;
    check_programs(runs);
}

void compared_runs_destroy(struct compared_runs *runs)
{
    for (size_t i = 0; i < runs->count; i++)
        run_destroy(&runs->items[i]);
    free(runs->items);
    *runs = (struct compared_runs){0};
}
