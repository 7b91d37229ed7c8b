#include "replay/output/compare/settings_plots.h"

#include "replay/output/plot/time_plots.h"

#include <math.h>

enum { MOST_LISTED = 40, MOST_REPEATS_DRAWN = 3 };

static const char *const labels[] = {"Time", "Mean power", "Energy"};
static const char *const units[] = {"s", "W", "J"};

static enum plot_mark mark_of(const struct repeats *setting, enum run_figure kind)
{
    if (setting->ranked || kind == RUN_TIME)
        return MARK_DOT;
    return kind == RUN_ENERGY && setting->weakest->quality == QUALITY_LOWER_BOUND ? MARK_AT_LEAST : MARK_RING;
}

/* With the figure as y, and its deviation as bars. */
static struct plot_point point_of(const struct run_comparison *comparison, const struct repeats *setting,
                                  enum run_figure kind, double x)
{
    double deviation = fmax(setting->figures[kind].deviation, 0);
    return (struct plot_point){.x = x,
                               .y = setting->figures[kind].mean,
                               .below = fmin(deviation, setting->figures[kind].mean),
                               .above = deviation,
                               .mark = mark_of(setting, kind),
                               .item = (size_t)(setting - comparison->settings.items) + 1};
}

static bool is_best(const struct run_comparison *comparison, const struct repeats *setting)
{
    for (enum goal goal = 0; goal < GOAL_COUNT; goal++)
        if (comparison->best[goal] == setting)
            return true;
    return false;
}

static int compare_x(const void *a, const void *b)
{
    return COMPARE(((const struct plot_point *)a)->x, ((const struct plot_point *)b)->x);
}

static void sort_points(struct plot_series *series)
{
    memory_sort(series->points.items, series->points.count, sizeof(struct plot_point), compare_x);
}

static void add_trade_offs(struct plot_figure *figure, const struct run_comparison *comparison)
{
    enum { FRONT, OTHERS, UNRANKED, BOUNDS, LIMIT };
    struct plot *plot = plot_figure_add(figure, labels[RUN_TIME], "s", labels[RUN_ENERGY], "J");
    plot->has_labels = true;
    plot_add_series(plot, "best trade-offs", plot_colour(0), LINE_SOLID);
    plot_add_series(plot, "other settings", INK_GREY, LINE_NONE);
    plot_add_series(plot, "not ranked", INK_GREY, LINE_NONE);
    plot_add_series(plot, "lower bound", INK_GREY, LINE_NONE);
    char *name = text_format("%g%% slower than the fastest", comparison->max_slowdown_pct);
    double limit_s = comparison->fastest->figures[RUN_TIME].mean * (1 + comparison->max_slowdown_pct / 100);
    struct plot_series *limit = plot_add_series(plot, name, plot_colour(5), LINE_LIMIT);
    *ARRAY_PUSH(&limit->points) = (struct plot_point){.x = limit_s};
    free(name);
    for (size_t i = 0; i < comparison->settings.count; i++) {
        const struct repeats *setting = &comparison->settings.items[i];
        struct plot_point point = point_of(comparison, setting, RUN_ENERGY, setting->figures[RUN_TIME].mean);
        point.right = fmax(setting->figures[RUN_TIME].deviation, 0);
        point.left = fmin(point.right, point.x);
        point.label = setting->label;
        point.strong = is_best(comparison, setting);
        size_t series = setting->best_trade_off   ? FRONT
                        : setting->ranked         ? OTHERS
                        : point.mark == MARK_RING ? UNRANKED
                                                  : BOUNDS;
        *ARRAY_PUSH(&plot->series.items[series].points) = point;
    }
    sort_points(&plot->series.items[FRONT]);
}

/* A factor with numbers along the x axis, and a line for each combination of the other factors. */
struct swept_factor {
    enum factor factor;
    const struct repeats *lines[PLOT_COLOURS]; /* a setting of each */
    size_t line_count;
    unsigned others;
};

static size_t find_line(const struct swept_factor *sweep, const struct repeats *setting)
{
    size_t line = 0;
    while (line < sweep->line_count &&
           run_setting_compare(sweep->lines[line]->setting, setting->setting, sweep->others))
        line++;
    return line;
}

/* Has no lines unless they would have two points each on average. */
static struct swept_factor try_sweep(const struct run_comparison *comparison, enum factor factor)
{
    struct swept_factor sweep = {.factor = factor, .others = comparison->varied & ~(1U << factor)};
    for (size_t i = 0; i < comparison->settings.count; i++) {
        const struct repeats *setting = &comparison->settings.items[i];
        size_t line = find_line(&sweep, setting);
        if (line == PLOT_COLOURS || setting->setting->numbers[factor] == 0)
            return (struct swept_factor){0};
        if (line == sweep.line_count)
            sweep.lines[sweep.line_count++] = setting;
    }
    return comparison->settings.count >= 2 * sweep.line_count ? sweep : (struct swept_factor){0};
}

static struct swept_factor find_sweep(const struct run_comparison *comparison)
{
    struct swept_factor best = {0};
    for (enum factor factor = FACTOR_COUNT; factor-- > 0;) {
        struct swept_factor sweep = try_sweep(comparison, factor);
        if (sweep.line_count > 0 && (best.line_count == 0 || sweep.line_count < best.line_count))
            best = sweep;
    }
    return best;
}

/* Counts tend to double. Turbo has no clock of its own, and stands a little beyond the nominal one. */
static double place_of(const struct run_comparison *comparison, enum factor factor,
                       const struct run_setting *setting)
{
    double number = setting->numbers[factor];
    if (factor == FACTOR_NODES || factor == FACTOR_GPUS)
        return log2(number);
    if (factor != FACTOR_CLOCK || !run_setting_is_turbo(setting))
        return number;
    double lowest_khz = number;
    for (size_t i = 0; i < comparison->settings.count; i++)
        lowest_khz = fmin(lowest_khz, comparison->settings.items[i].setting->numbers[factor]);
    return number + fmax(1e5, (number - lowest_khz) / 4);
}

static int compare_ticks(const void *a, const void *b)
{
    return COMPARE(((const struct plot_tick *)a)->value, ((const struct plot_tick *)b)->value);
}

static void add_tick(struct plot_axis *axis, double place, enum factor factor,
                     const struct run_setting *setting)
{
    for (size_t i = 0; i < axis->ticks.count; i++)
        if (axis->ticks.items[i].value == place)
            return;
    double number = setting->numbers[factor] / (factor >= FACTOR_CLOCK ? 1e6 : 1);
    char *name = factor == FACTOR_CLOCK && run_setting_is_turbo(setting)
                     ? text_copy("turbo")
                     : text_format(factor >= FACTOR_CLOCK && number == floor(number) ? "%.1f" : "%g", number);
    *ARRAY_PUSH(&axis->ticks) = (struct plot_tick){place, name};
    memory_sort(axis->ticks.items, axis->ticks.count, sizeof(struct plot_tick), compare_ticks);
}

static void add_sweep(struct plot_figure *figure, const struct run_comparison *comparison,
                      const struct swept_factor *sweep, enum run_figure kind)
{
    static const char *const names[FACTOR_COUNT] = {[FACTOR_NODES] = "Nodes",
                                                    [FACTOR_GPUS] = "GPUs",
                                                    [FACTOR_THRESHOLD] = "Policy threshold",
                                                    [FACTOR_CLOCK] = "CPU clock",
                                                    [FACTOR_GPU_CLOCK] = "GPU clock"};
    struct plot *plot = plot_figure_add(
        figure, names[sweep->factor], sweep->factor >= FACTOR_CLOCK ? "GHz" : "", labels[kind], units[kind]);
    plot->joins_row = kind != RUN_TIME;
    for (size_t line = 0; line < sweep->line_count; line++) {
        struct run_setting setting = *sweep->lines[line]->setting;
        setting.numbers[sweep->factor] = 0;
        char *name = sweep->others && kind == RUN_ENERGY ? run_setting_label(&setting, sweep->others) : NULL;
        plot_add_series(plot, name, plot_colour(line), LINE_SOLID);
        free(name);
    }
    for (size_t i = 0; i < comparison->settings.count; i++) {
        const struct repeats *setting = &comparison->settings.items[i];
        double place = place_of(comparison, sweep->factor, setting->setting);
        add_tick(&plot->x, place, sweep->factor, setting->setting);
        struct plot_series *series = &plot->series.items[find_line(sweep, setting)];
        *ARRAY_PUSH(&series->points) = point_of(comparison, setting, kind, place);
        sort_points(series);
    }
}

/* The settings down the y axis, in the order of the table. */
static void add_list(struct plot_figure *figure, const struct run_comparison *comparison,
                     enum run_figure kind)
{
    struct plot *plot = plot_figure_add(figure, labels[kind], units[kind], "", "");
    plot->joins_row = kind != RUN_TIME;
    struct plot_series *series = plot_add_series(plot, NULL, plot_colour(0), LINE_NONE);
    for (size_t i = 0; i < comparison->settings.count; i++) {
        const struct repeats *setting = &comparison->settings.items[comparison->settings.count - 1 - i];
        struct plot_point point = point_of(comparison, setting, kind, (double)i);
        *ARRAY_PUSH(&series->points) = (struct plot_point){.x = point.y,
                                                           .y = point.x,
                                                           .left = point.below,
                                                           .right = point.above,
                                                           .mark = point.mark,
                                                           .item = point.item};
        *ARRAY_PUSH(&plot->y.ticks) = (struct plot_tick){(double)i, text_copy(setting->label)};
    }
}

static bool has_loops(const struct compared_run *run)
{
    return (run->step ? &run->step->group : &run->job->group)->loop_count > 0;
}

/* Where there are more settings than colours, the best and the fastest keep theirs. */
static size_t choose_overlaid(const struct run_comparison *comparison, const struct repeats **chosen,
                              size_t *all)
{
    size_t count = 0;
    size_t others = 0;
    bool many = comparison->settings.count > PLOT_COLOURS;
    for (size_t i = 0; i < comparison->settings.count; i++) {
        const struct repeats *setting = &comparison->settings.items[i];
        bool any = false;
        for (size_t run = 0; run < setting->count; run++)
            any |= has_loops(setting->runs[run]);
        *all += any;
        if (any && (!many || is_best(comparison, setting) || setting == comparison->fastest ||
                    others++ < PLOT_COLOURS - GOAL_COUNT - 1))
            chosen[count++] = setting;
    }
    return count;
}

static void add_overlay(struct plot_figure *figure, const struct run_comparison *comparison,
                        struct pass_settings pass_settings)
{
    const struct repeats *chosen[PLOT_COLOURS];
    size_t all = 0;
    size_t count = choose_overlaid(comparison, chosen, &all);
    if (count == 0)
        return;
    struct plot *plot =
        plot_figure_add(figure, "Time since the run's start", "ms", "Power of all nodes", "W");
    bool fewer = count < all;
    for (size_t i = 0; i < count; i++) {
        size_t drawn = 0;
        for (size_t at = 0; at < chosen[i]->count; at++) {
            const struct compared_run *run = chosen[i]->runs[at];
            fewer |= drawn == MOST_REPEATS_DRAWN;
            if (has_loops(run) && drawn < MOST_REPEATS_DRAWN)
                time_plots_read_power(
                    plot_add_series(plot, drawn++ ? NULL : chosen[i]->label, plot_colour(i), LINE_SOLID),
                    run->job, run->step, pass_settings);
        }
    }
    if (fewer)
        *ARRAY_PUSH(&figure->notes) =
            text_format("Power over time shows at most %d settings, and %d repeats of each.", PLOT_COLOURS,
                        MOST_REPEATS_DRAWN);
}

void settings_plots_add(struct plot_figure *figure, const struct run_comparison *comparison,
                        struct pass_settings pass_settings)
{
    add_trade_offs(figure, comparison);
    bool few = comparison->settings.count <= MOST_LISTED;
    struct swept_factor sweep = comparison->settings.count <= (size_t)PLOT_COLOURS * MOST_LISTED
                                    ? find_sweep(comparison)
                                    : (struct swept_factor){0};
    for (enum run_figure kind = RUN_TIME; kind <= RUN_ENERGY && comparison->settings.count > 1; kind++) {
        if (sweep.line_count > 0)
            add_sweep(figure, comparison, &sweep, kind);
        else if (few)
            add_list(figure, comparison, kind);
    }
    add_overlay(figure, comparison, pass_settings);
    bool repeated = false;
    bool unranked = false;
    for (size_t i = 0; i < comparison->settings.count; i++) {
        repeated |= comparison->settings.items[i].count > 1;
        unranked |= !comparison->settings.items[i].ranked;
        figure->date_ms = MAX_OF(figure->date_ms, comparison->settings.items[i].runs[0]->job->group.to_ms);
    }
    if (repeated)
        texts_add(&figure->notes, "Bars show the standard deviation of repeats.");
    if (unranked)
        texts_add(&figure->notes, "Hollow marks are not ranked.");
}
