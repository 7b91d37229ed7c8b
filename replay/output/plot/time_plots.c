#include "replay/output/plot/time_plots.h"

#include <math.h>

static double bin_start_ms(const struct power_curve *curve, size_t bin, int64_t zero_ms)
{
    return (double)(MIN_OF(curve->from_ms + (int64_t)bin * curve->bin_ms, curve->to_ms) - zero_ms);
}

void time_plots_add_power(struct plot_series *series, const struct power_curve *curve, int64_t zero_ms)
{
    bool banded = series->line == LINE_BAND;
    for (size_t i = 0; i < curve->bin_count; i++) {
        const struct power_bin *bin = &curve->bins[i];
        /* Where EAR's whole seconds make records seem to overlap, the mean is a power that never was. */
        double power_w = isnan(bin->mean_w) ? NAN : fmin(bin->mean_w, bin->max_w > 0 ? bin->max_w : INFINITY);
        plot_add_level(series, bin_start_ms(curve, i, zero_ms), bin_start_ms(curve, i + 1, zero_ms), power_w,
                       banded ? bin->min_w : NAN, banded ? bin->max_w : NAN);
    }
}

void time_plots_read_power(struct plot_series *series, const struct job *job, const struct step *step,
                           struct pass_settings settings)
{
    const struct group *group = step ? &step->group : &job->group;
    struct total_power power = {0};
    struct pass pass = pass_of_job(job, settings);
    total_power_add_curve(&power, job, step,
                          (struct grid_window){group->from_ms, group->to_ms, TIME_PLOT_BINS});
    total_power_add_to_pass(&pass, &power);
    pass_run(&pass);
    if (power.curves.count > 0)
        time_plots_add_power(series, power.curves.items, group->from_ms);
    total_power_destroy(&power);
}

void time_plots_add_energy(struct plot_series *series, const struct power_curve *curve, int64_t zero_ms)
{
    struct plot_point point = {.x = bin_start_ms(curve, 0, zero_ms)};
    *ARRAY_PUSH(&series->points) = point;
    for (size_t i = 0; i < curve->bin_count; i++) {
        double end_ms = bin_start_ms(curve, i + 1, zero_ms);
        point.y += fmax(curve->bins[i].mean_w, 0) * (end_ms - point.x) / 1000;
        point.x = end_ms;
        *ARRAY_PUSH(&series->points) = point;
    }
}

void time_plots_add_cells(struct plot_series *series, const struct grid *grid, const struct grid_cell *cells,
                          int64_t zero_ms)
{
    bool banded = series->line == LINE_BAND;
    double from_ms = (double)(grid->window.from_ms - zero_ms);
    double column_ms = (double)(grid->window.to_ms - grid->window.from_ms) / (double)grid->window.columns;
    for (size_t i = 0; i < grid->window.columns; i++) {
        const float *value = cells[i].value;
        bool known = !grid_is_outlier(grid, cells[i]);
        plot_add_level(series, from_ms + column_ms * (double)i, from_ms + column_ms * (double)(i + 1),
                       known ? value[AGGREGATE_MEAN] : NAN, banded ? value[AGGREGATE_MIN] : NAN,
                       banded ? value[AGGREGATE_MAX] : NAN);
    }
}
