#include "replay/analysis/compare/advice.h"

#include <ctype.h>
#include <math.h>

enum { MOST_NAMED = 6 };

/* Beyond these factors, runs are probably not of one task, and repeats not at one clock. */
static const double SAME_WORK = 1.15, SAME_TIME = 1.25, SAME_CLOCK = 1.05;

/* A setting may be faster by this factor than its nodes and clocks explain, as when its data fit a cache. */
static const double MOST_UNEXPLAINED = 1.5;

/* Without repeats, a smaller lead is pointed out. */
static const double CLOSE = 0.01;

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `setting` */
#define EACH_SETTING(setting, comparison)                              \
    for (const struct repeats *setting = (comparison)->settings.items; \
         setting < (comparison)->settings.items + (comparison)->settings.count; setting++)
/* NOLINTEND(bugprone-macro-parentheses) */

PRINTF_LIKE(2, 3) static void say(struct texts *texts, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    *ARRAY_PUSH(texts) = buffer_take(&text);
}

/* Names for a sentence, of which only the first few are kept. */
struct name_list {
    struct buffer text;
    size_t count;
};

static void list_add(struct name_list *list, const char *name)
{
    if (list->count++ < MOST_NAMED)
        buffer_format(&list->text, "%s%s", list->count > 1 ? "; " : "", name);
}

/* The names, for free(). */
static char *list_take(struct name_list *list)
{
    if (list->count > MOST_NAMED)
        buffer_format(&list->text, "; and %zu more", list->count - MOST_NAMED);
    return buffer_take(&list->text);
}

/* Says nothing if the list is empty. */
static void list_say(struct name_list *list, struct texts *texts, const char *before, const char *after)
{
    char *names = list_take(list);
    if (list->count > 0)
        say(texts, "%s%s%s", before, names, after);
    free(names);
}

static char *describe_scope(const struct run_comparison *comparison)
{
    size_t count = 0;
    EACH_SETTING(setting, comparison)
    count += setting->count;
    const struct repeats *first = comparison->settings.items;
    struct buffer text = {0};
    buffer_format(&text, "%zu %s%s", count, first->runs[0]->step ? "run" : "whole job", text_plural(count));
    if (!(comparison->varied & FACTOR_BIT(NAME)) && *first->setting->name)
        buffer_format(&text, " of %s", first->setting->name);
    double nodes = first->setting->numbers[FACTOR_NODES];
    if (!(comparison->varied & FACTOR_BIT(NODES)))
        buffer_format(&text, " on %.0f node%s", nodes, text_plural((uint64_t)nodes));
    buffer_format(&text, ", in %zu setting%s", comparison->settings.count,
                  text_plural(comparison->settings.count));
    return buffer_take(&text);
}

static char *describe_best(const struct run_comparison *comparison, enum goal goal)
{
    const struct repeats *best = comparison->best[goal];
    const struct repeats *fastest = comparison->fastest;
    if (!best)
        return text_copy(comparison->best[GOAL_ENERGY]
                             ? "No setting that fast has an energy that can be ranked."
                             : "No setting has an energy that can be ranked.");
    struct buffer text = {0};
    double saving = -100 * repeats_excess(best, fastest, RUN_ENERGY);
    double slowdown = 100 * repeats_excess(best, fastest, RUN_TIME);
    bool bounded = fastest->weakest->quality == QUALITY_LOWER_BOUND && saving > 0;
    if (best == fastest)
        buffer_put(&text,
                   comparison->settings.count > 1 ? "It is also the fastest." : "It is the only setting.");
    else if (fastest->ranked || bounded)
        buffer_format(&text, "%.1f%% more time and %s%.1f%% less energy than the fastest (%s).", slowdown,
                      bounded ? "at least " : "", saving, fastest->label);
    else
        buffer_format(&text, "%.1f%% more time than the fastest (%s).", slowdown, fastest->label);
    size_t ranked = 0;
    bool has_spread = !isnan(comparison->noise[RUN_ENERGY]);
    struct name_list ties = {0};
    EACH_SETTING(setting, comparison)
    {
        ranked += setting->ranked;
        bool is_close = setting != best && setting->ranked &&
                        run_comparison_allows(comparison, setting, goal) &&
                        repeats_excess(setting, best, goal_figure(goal)) < CLOSE;
        if (has_spread ? run_comparison_is_tie(comparison, setting, goal) : is_close)
            list_add(&ties, setting->label);
    }
    if (ranked == 1 && comparison->settings.count > 1)
        buffer_put(&text, " No other setting could be ranked.");
    char *names = list_take(&ties);
    if (ties.count > 0)
        buffer_format(&text, " Within %s, these do as well: %s.",
                      has_spread ? "the spread of repeats" : "1%, which may be chance", names);
    free(names);
    return buffer_take(&text);
}

static void doubt_qualities(const struct run_comparison *comparison, struct texts *doubts)
{
    static const char *const meanings[] = {[QUALITY_SHARE] = "the energy is a modelled share of a node",
                                           [QUALITY_SHARED_NODE] =
                                               "the energy takes in any other jobs on the node",
                                           [QUALITY_ESTIMATED] = "the energy is an estimate",
                                           [QUALITY_LOWER_BOUND] = "the energy is a lower bound"};
    const struct repeats *least = comparison->best[GOAL_ENERGY];
    for (enum energy_quality quality = QUALITY_SHARE; quality <= QUALITY_LOWER_BOUND; quality++) {
        struct name_list names = {0};
        const char *method = NULL;
        bool all_above = quality == QUALITY_LOWER_BOUND;
        EACH_SETTING(setting, comparison)
        {
            if (setting->ranked || setting->weakest->quality != quality)
                continue;
            list_add(&names, setting->label);
            method = !method || strcmp(method, setting->weakest->method) == 0 ? setting->weakest->method : "";
            all_above &= repeats_excess(setting, least, RUN_ENERGY) > 0;
        }
        /* The method's reasons follow its first semicolon. */
        const char *reasons = method ? strstr(method, "; ") : NULL;
        const char *reason = reasons ? reasons + 2 : meanings[quality];
        char *before = text_format("Not ranked (%s): ", energy_quality_name(quality));
        char *after = text_format(". %c%s.%s", toupper((unsigned char)*reason), reason + 1,
                                  all_above ? " Even the bound is above the least energy." : "");
        list_say(&names, doubts, before, after);
        free(before);
        free(after);
    }
    if (least && least->weakest->quality != QUALITY_MEASURED)
        say(doubts, "No energy was measured, so the ranking rests on estimates (%s).",
            least->weakest->method);
}

/* NaN unless it is all of the run's work: EAR counts only that of the CPUs. */
static double counted_gflop(const struct compared_run *run)
{
    return run->setting.numbers[FACTOR_GPUS] > 0 ? NAN : run->work_gflop;
}

static void doubt_tasks(const struct run_comparison *comparison, struct texts *doubts)
{
    struct name_list uneven = {0};
    struct name_list unsteady = {0};
    double least_gflop = NAN;
    double most_gflop = NAN;
    bool partial = false;
    struct name_list mixed = {0};
    EACH_SETTING(setting, comparison)
    {
        double lowest_khz = NAN;
        double highest_khz = NAN;
        for (size_t i = 0; i < setting->count; i++) {
            const struct compared_run *run = setting->runs[i];
            least_gflop = fmin(least_gflop, counted_gflop(run));
            most_gflop = fmax(most_gflop, counted_gflop(run));
            lowest_khz = fmin(lowest_khz, run->clock_khz > 0 ? run->clock_khz : NAN);
            highest_khz = fmax(highest_khz, run->clock_khz);
            if (!run->has_one_setting)
                list_add(&mixed, compared_run_name(run).text);
            partial |= run->job->lacks_time || run->job->lacks_nodes || run->job->lacks_apps;
        }
        if (setting->figures[RUN_TIME].max > SAME_TIME * setting->figures[RUN_TIME].min)
            list_add(&uneven, setting->label);
        if (highest_khz > SAME_CLOCK * lowest_khz)
            list_add(&unsteady, setting->label);
    }
    if (most_gflop > SAME_WORK * least_gflop)
        say(doubts,
            "One run did %.3g times the floating-point work of another, so they may not be of one task.",
            most_gflop / least_gflop);
    list_say(&uneven, doubts, "Repeats differ in time by over a quarter, and may not be of one task: ", ".");
    list_say(&unsteady, doubts,
             "Repeats ran at mean clocks over 5% apart, though EAR's setting was the same: ", ".");
    list_say(&mixed, doubts,
             "These jobs have steps at several settings, and are labelled by the largest: ", ".");
    if (partial)
        say(doubts, "The figures are only of the selected time, nodes or applications.");
}

/* How many times as fast as `other` a run would be, if it made full use of all that it has more of. */
static double explained_speedup(const struct compared_run *run, const struct compared_run *other)
{
    double gains[FACTOR_COUNT];
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++)
        gains[factor] = fmax(1, run->setting.numbers[factor] / other->setting.numbers[factor]);
    return fmax(gains[FACTOR_NODES], gains[FACTOR_GPUS]) *
           fmax(fmax(gains[FACTOR_CLOCK], run->clock_khz / other->clock_khz), gains[FACTOR_GPU_CLOCK]);
}

/* A program that fails early looks best. Where its work is not counted, only its speed gives it away. */
static void doubt_speed(const struct run_comparison *comparison, const struct repeats *winner,
                        struct texts *doubts)
{
    struct name_list slower = {0};
    EACH_SETTING(setting, comparison)
    {
        if (strcmp(setting->setting->name, winner->setting->name) == 0 &&
            isnan(counted_gflop(winner->runs[0]) + counted_gflop(setting->runs[0])) &&
            1 + repeats_excess(setting, winner, RUN_TIME) >
                MOST_UNEXPLAINED * explained_speedup(winner->runs[0], setting->runs[0]))
            list_add(&slower, setting->label);
    }
    char *before =
        text_format("Check that %s (%s) did all its work. Its nodes and clocks do not explain how much "
                    "faster it is than: ",
                    compared_run_name(winner->runs[0]).text, winner->label);
    list_say(&slower, doubts, before, ".");
    free(before);
}

static void doubt_set_aside(const struct run_comparison *comparison, struct texts *doubts)
{
    size_t count = 0;
    for (size_t i = 0; i < comparison->runs.count; i++) {
        const struct compared_run *run = &comparison->runs.items[i];
        if (run->set_aside && count++ < MOST_NAMED)
            say(doubts, "%s is set aside: %s.", compared_run_name(run).text, run->set_aside);
    }
    if (count > MOST_NAMED)
        say(doubts, "%zu more runs are set aside; --json lists them.", count - MOST_NAMED);
}

static void explain_one_setting(const struct repeats *only, struct texts *notes)
{
    char *label = run_setting_label(only->setting, FACTOR_BIT(POLICY) | FACTOR_BIT(CLOCK));
    if (only->count == 1)
        say(notes, "There is only one run to compare; name several with -j.");
    else
        say(notes,
            "All runs have one setting (%s), so they count as repeats. EAR ignores a clock that comes "
            "without a "
            "policy, that the node lacks, or from a user who is not authorized. To compare versions of a "
            "program, "
            "give their jobs different names, or use --compare.",
            label);
    if (!only->runs[0]->step && only->runs[0]->job->step_count > 1)
        say(notes, "Each job counts as one run. To compare its steps, name them: -j JOB.0,JOB.1 and so on.");
    free(label);
}

static void add_notes(const struct run_comparison *comparison, struct texts *notes)
{
    size_t repeated = 0;
    unsigned measured = 0;
    EACH_SETTING(setting, comparison)
    {
        repeated += setting->count > 1;
        measured |= setting->setting->measured & comparison->varied;
    }
    if (repeated > 0)
        say(notes, "The figures of repeats are means, with their standard deviation as the spread.");
    else if (comparison->settings.count > 1)
        say(notes,
            "Each setting ran once. Repeat the close ones to learn whether their difference is chance.");
    if (comparison->settings.count == 1)
        explain_one_setting(comparison->settings.items, notes);
    if (measured & FACTOR_BIT(CLOCK))
        say(notes, "Where the records do not say which clock was set, the label has the measured mean, and "
                   "srun's options lack it.");
    if (measured & FACTOR_BIT(GPU_CLOCK))
        say(notes, "The records do not say which GPU clock was set, so it is the highest measured. Check "
                   "EAR_GPU_DEF_FREQ against the value in your script.");
    if (comparison->best[GOAL_ENERGY] &&
        comparison->varied & (FACTOR_BIT(CLOCK) | FACTOR_BIT(THRESHOLD) | FACTOR_BIT(GPU_CLOCK)))
        say(notes, "EAR takes a clock or a threshold only from users whom the site has authorized.");
}

void advice_open(struct advice *advice, const struct run_comparison *comparison)
{
    *advice = (struct advice){.scope = describe_scope(comparison)};
    advice->goals[GOAL_ENERGY].title = text_copy("Least energy");
    advice->goals[GOAL_ENERGY_DELAY].title = text_copy("Least energy x time");
    advice->goals[GOAL_WITHIN_SLOWDOWN].title =
        text_format("Least energy within %g%% of the fastest", comparison->max_slowdown_pct);
    for (enum goal goal = 0; goal < GOAL_COUNT; goal++)
        advice->goals[goal].reason = describe_best(comparison, goal);
    doubt_qualities(comparison, &advice->doubts);
    doubt_tasks(comparison, &advice->doubts);
    doubt_speed(comparison, comparison->fastest, &advice->doubts);
    if (comparison->best[GOAL_ENERGY] && comparison->best[GOAL_ENERGY] != comparison->fastest)
        doubt_speed(comparison, comparison->best[GOAL_ENERGY], &advice->doubts);
    doubt_set_aside(comparison, &advice->doubts);
    add_notes(comparison, &advice->notes);
}

void advice_close(struct advice *advice)
{
    for (enum goal goal = 0; goal < GOAL_COUNT; goal++) {
        free(advice->goals[goal].title);
        free(advice->goals[goal].reason);
    }
    free(advice->scope);
    texts_destroy(&advice->doubts);
    texts_destroy(&advice->notes);
}
