#include "replay/analysis/compare/run_comparison.h"

#include <math.h>

enum { ALL_FACTORS = (1 << FACTOR_COUNT) - 1 };

static int compare_runs(const void *first, const void *second)
{
    const struct compared_run *a = *(struct compared_run *const *)first;
    const struct compared_run *b = *(struct compared_run *const *)second;
    int order = run_setting_compare(&a->setting, &b->setting, ALL_FACTORS);
    return order ? order : COMPARE(a, b);
}

/* Measured repeats are not mixed with others, unless a lower bound shows that the setting can cost more. */
static void keep_measured(struct repeats *repeats)
{
    double highest_j = NAN;
    for (size_t i = 0; i < repeats->count; i++)
        if (repeats->runs[i]->quality == QUALITY_MEASURED)
            highest_j = fmax(highest_j, repeats->runs[i]->figures[RUN_ENERGY]);
    size_t kept = 0;
    for (size_t i = 0; i < repeats->count; i++) {
        struct compared_run *run = repeats->runs[i];
        if (isnan(highest_j) || run->quality == QUALITY_MEASURED ||
            (run->quality == QUALITY_LOWER_BOUND && run->figures[RUN_ENERGY] > highest_j))
            repeats->runs[kept++] = run;
        else
            run->set_aside = text_format("its energy is '%s', and its setting has measured repeats",
                                         energy_quality_name(run->quality));
    }
    repeats->count = kept;
}

static struct spread spread_of(const struct repeats *repeats, enum run_figure kind)
{
    struct spread spread = {0, INFINITY, -INFINITY, NAN};
    for (size_t i = 0; i < repeats->count; i++) {
        double value = repeats->runs[i]->figures[kind];
        spread.mean += (value - spread.mean) / (double)(i + 1);
        spread.min = fmin(spread.min, value);
        spread.max = fmax(spread.max, value);
    }
    double squares = 0;
    for (size_t i = 0; i < repeats->count; i++)
        squares += pow(repeats->runs[i]->figures[kind] - spread.mean, 2);
    if (repeats->count > 1)
        spread.deviation = sqrt(squares / (double)(repeats->count - 1));
    return spread;
}

static void add_setting(struct run_comparison *comparison, struct compared_run **runs, size_t count)
{
    struct repeats repeats = {.runs = runs, .count = count};
    keep_measured(&repeats);
    repeats.setting = &runs[0]->setting;
    repeats.weakest = runs[0];
    for (size_t i = 0; i < repeats.count; i++)
        if (runs[i]->quality > repeats.weakest->quality)
            repeats.weakest = runs[i];
    for (enum run_figure kind = 0; kind < RUN_FIGURES; kind++)
        repeats.figures[kind] = spread_of(&repeats, kind);
    *ARRAY_PUSH(&comparison->settings) = repeats;
    comparison->varied |= run_setting_differences(repeats.setting, comparison->settings.items[0].setting);
}

static void group_runs(struct run_comparison *comparison)
{
    struct compared_run **sorted = comparison->sorted =
        memory_zeroed(comparison->runs.count, sizeof(struct compared_run *));
    size_t count = 0;
    for (size_t i = 0; i < comparison->runs.count; i++)
        if (!comparison->runs.items[i].set_aside)
            sorted[count++] = &comparison->runs.items[i];
    memory_sort(sorted, count, sizeof(struct compared_run *), compare_runs);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && !run_setting_differences(&sorted[first]->setting, &sorted[end]->setting))
            end++;
        add_setting(comparison, sorted + first, end - first);
    }
    for (size_t i = 0; i < comparison->settings.count; i++) {
        struct repeats *repeats = &comparison->settings.items[i];
        repeats->label =
            run_setting_label(repeats->setting, comparison->varied ? comparison->varied : FACTOR_BIT(NAME));
        repeats->srun_options = run_setting_srun_options(repeats->setting, comparison->varied);
    }
}

static bool all_are(const struct repeats *repeats, enum energy_quality quality)
{
    for (size_t i = 0; i < repeats->count; i++)
        if (repeats->runs[i]->quality != quality)
            return false;
    return true;
}

/* Estimates are ranked only among themselves, where nothing was measured. */
static void choose_ranked(struct run_comparison *comparison)
{
    enum energy_quality quality = QUALITY_ESTIMATED;
    for (size_t i = 0; i < comparison->settings.count; i++)
        if (all_are(&comparison->settings.items[i], QUALITY_MEASURED))
            quality = QUALITY_MEASURED;
    for (size_t i = 0; i < comparison->settings.count; i++) {
        struct repeats *repeats = &comparison->settings.items[i];
        repeats->ranked = all_are(repeats, quality);
        for (enum run_figure kind = 0; kind < RUN_FIGURES && repeats->ranked; kind++)
            comparison->noise[kind] =
                fmax(comparison->noise[kind], repeats->figures[kind].deviation / repeats->figures[kind].mean);
    }
}

static int compare_times(const void *first, const void *second)
{
    const struct spread *a = (*(struct repeats *const *)first)->figures;
    const struct spread *b = (*(struct repeats *const *)second)->figures;
    int order = COMPARE(a[RUN_TIME].mean, b[RUN_TIME].mean);
    order = order ? order : COMPARE(a[RUN_ENERGY].mean, b[RUN_ENERGY].mean);
    return order ? order : COMPARE(a, b);
}

/* Of equals, the faster is the best. */
static void find_best(struct run_comparison *comparison)
{
    size_t count = comparison->settings.count;
    struct repeats **by_time = memory_zeroed(count, sizeof(struct repeats *));
    for (size_t i = 0; i < count; i++)
        by_time[i] = &comparison->settings.items[i];
    memory_sort(by_time, count, sizeof(struct repeats *), compare_times);
    comparison->fastest = count > 0 ? by_time[0] : NULL;
    for (size_t i = 0; i < count; i++) {
        for (enum goal goal = 0; goal < GOAL_COUNT && by_time[i]->ranked; goal++)
            if (run_comparison_allows(comparison, by_time[i], goal) &&
                !(repeats_excess(by_time[i], comparison->best[goal], goal_figure(goal)) >= 0))
                comparison->best[goal] = by_time[i];
        by_time[i]->best_trade_off = comparison->best[GOAL_ENERGY] == by_time[i];
    }
    free(by_time);
}

void run_comparison_open(struct run_comparison *comparison, struct compared_runs runs,
                         double max_slowdown_pct)
{
    *comparison = (struct run_comparison){
        .runs = runs, .max_slowdown_pct = max_slowdown_pct, .noise = {NAN, NAN, NAN, NAN}};
    group_runs(comparison);
    choose_ranked(comparison);
    find_best(comparison);
}

void run_comparison_close(struct run_comparison *comparison)
{
    for (size_t i = 0; i < comparison->settings.count; i++) {
        free(comparison->settings.items[i].label);
        free(comparison->settings.items[i].srun_options);
    }
    free(comparison->settings.items);
    free(comparison->sorted);
    compared_runs_destroy(&comparison->runs);
}

enum run_figure goal_figure(enum goal goal)
{
    return goal == GOAL_ENERGY_DELAY ? RUN_ENERGY_DELAY : RUN_ENERGY;
}

bool run_comparison_allows(const struct run_comparison *comparison, const struct repeats *setting,
                           enum goal goal)
{
    /* 420 s are within 5% of 400 s, however the division rounds. */
    return goal != GOAL_WITHIN_SLOWDOWN || 100 * repeats_excess(setting, comparison->fastest, RUN_TIME) <=
                                               comparison->max_slowdown_pct + 1e-9;
}

/* A single run is taken to vary as much as the least steady setting. */
static double deviation(const struct run_comparison *comparison, const struct repeats *setting,
                        enum run_figure kind)
{
    const struct spread *spread = &setting->figures[kind];
    return setting->count > 1 ? spread->deviation : comparison->noise[kind] * spread->mean;
}

bool run_comparison_is_tie(const struct run_comparison *comparison, const struct repeats *setting,
                           enum goal goal)
{
    const struct repeats *best = comparison->best[goal];
    enum run_figure kind = goal_figure(goal);
    return best && setting != best && setting->ranked && run_comparison_allows(comparison, setting, goal) &&
           setting->figures[kind].mean - best->figures[kind].mean <=
               deviation(comparison, setting, kind) + deviation(comparison, best, kind);
}

double repeats_excess(const struct repeats *setting, const struct repeats *base, enum run_figure kind)
{
    return base ? setting->figures[kind].mean / base->figures[kind].mean - 1 : NAN;
}
