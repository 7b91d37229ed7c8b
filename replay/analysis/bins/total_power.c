/* Energy is added to the millisecond, so that windows add up. The extremes are to the second, as the peak is.
 */
#include "replay/analysis/bins/total_power.h"

#include "common/vector.h"

#include <math.h>

/* What changes within a bin. Whole milliwatts cancel exactly where an entry ends. */
struct bin_change {
    double power_mw;  /* from the next bin on */
    double energy_uj; /* in this one */
};

struct curves_part {
    struct bin_change **changes; /* by curve; NULL until it has an entry */
    const struct lane *lane;     /* of the last entry */
    size_t step;
};

void total_power_add_curve(struct total_power *power, const struct job *job, const struct step *step,
                           struct grid_window window)
{
    int64_t seconds = (window.to_ms - window.from_ms + 999) / 1000;
    if (seconds <= 0)
        return;
    power->job = job;
    if (!power->curve_of_step)
        power->curve_of_step = memory_zeroed(job->step_count + 1, sizeof *power->curve_of_step);
    int64_t bin_s = (seconds + (int64_t)window.columns - 1) / (int64_t)window.columns;
    *ARRAY_PUSH(&power->curves) = (struct power_curve){.step = step,
                                                       .from_ms = window.from_ms,
                                                       .to_ms = window.to_ms,
                                                       .bin_ms = 1000 * bin_s,
                                                       .bin_count = (size_t)((seconds + bin_s - 1) / bin_s)};
    power->curve_of_step[step ? (size_t)(step - job->steps) : job->step_count] = power->curves.count;
}

static int64_t bin_start_ms(const struct power_curve *curve, size_t bin)
{
    return MIN_OF(curve->from_ms + (int64_t)bin * curve->bin_ms, curve->to_ms);
}

/* The bin that a time was last found in. Times only rise, so most need no division. */
struct current_bin {
    size_t index;
    int64_t end_ms;
};

static inline void add_change(const struct power_curve *curve, struct bin_change *changes,
                              struct current_bin *bin, int64_t time_ms, double power_mw)
{
    if (time_ms >= bin->end_ms) {
        bin->index = (size_t)((time_ms - curve->from_ms) / curve->bin_ms);
        bin->end_ms = bin_start_ms(curve, bin->index + 1);
    }
    changes[bin->index].power_mw += power_mw;
    changes[bin->index].energy_uj += power_mw * (double)(bin->end_ms - time_ms);
}

/* `run` is NULL, or has `entry` as its mean. */
VECTORISED static void add_to_curve(struct power_curve *curve, struct bin_change **changes,
                                    const struct ledger_entry *entry, const struct entry_run *run)
{
    int64_t from_ms = MAX_OF(entry->begin_ms, curve->from_ms);
    int64_t to_ms = MIN_OF(entry->end_ms, curve->to_ms);
    if (from_ms >= to_ms)
        return;
    if (!*changes)
        *changes = memory_zeroed(curve->bin_count + 1, sizeof **changes);
    bool is_whole_run = run && from_ms == entry->begin_ms && to_ms == entry->end_ms;
    struct current_bin bin = {.end_ms = INT64_MIN};
    double power_mw = 0;
    for (size_t i = 0; i < (run ? run->count : 1); i++) {
        int64_t end_ms = run ? MIN_OF(run->end_ms[i], to_ms) : to_ms;
        double power_w = run ? run->power_w[i] : entry->power_w;
        if (from_ms >= end_ms)
            continue;
        add_change(curve, *changes, &bin, from_ms, rint(power_w * 1000) - power_mw);
        power_mw = rint(power_w * 1000);
        if (!is_whole_run && !entry->overlaps_by_rounding)
            power_series_add(&curve->series, from_ms, end_ms, power_w);
        from_ms = end_ms;
    }
    add_change(curve, *changes, &bin, to_ms, -power_mw);
    if (is_whole_run)
        power_series_add_run(&curve->series, run);
}

static void add_to_curves(struct total_power *power, struct curves_part *part,
                          const struct ledger_entry *entry, const struct entry_run *run)
{
    if (!part->changes)
        part->changes = memory_zeroed(power->curves.count, sizeof(struct bin_change *));
    if (entry->lane != part->lane)
        part->step = (size_t)(job_step_of(power->job, entry->lane) - power->job->steps);
    part->lane = entry->lane;
    const size_t numbers[] = {power->curve_of_step[part->step], power->curve_of_step[power->job->step_count]};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i] > 0)
            add_to_curve(&power->curves.items[numbers[i] - 1], &part->changes[numbers[i] - 1], entry, run);
}

static void add_entry(void *context, void *part, const struct ledger_entry *entry)
{
    add_to_curves(context, part, entry, NULL);
}

static void add_run(void *context, void *part, const struct entry_run *run)
{
    add_to_curves(context, part, &run->mean, run);
}

/* Adds one chunk's share to the means, and frees it. */
static void add_means(struct power_curve *curve, struct bin_change *changes)
{
    double power_mw = 0;
    for (size_t bin = 0; changes && bin < curve->bin_count; bin++) {
        double length_ms = (double)(bin_start_ms(curve, bin + 1) - bin_start_ms(curve, bin));
        curve->bins[bin].mean_w += (power_mw + changes[bin].energy_uj / length_ms) / 1000;
        power_mw += changes[bin].power_mw;
    }
    free(changes);
}

static void find_extremes(struct power_curve *curve)
{
    power_series_merge(&curve->series);
    const struct power_change *changes = curve->series.changes.items;
    size_t count = curve->series.changes.count;
    int64_t microwatts = 0;
    for (size_t index = 0, at = 0; index < curve->bin_count; index++) {
        struct power_bin *bin = &curve->bins[index];
        int64_t from_s = MIN_OF(bin_start_ms(curve, index) + 500, curve->to_ms - 500) / 1000;
        int64_t to_s = (bin_start_ms(curve, index + 1) + 500) / 1000;
        while (at < count && changes[at].time_s <= from_s)
            microwatts += changes[at++].microwatts;
        bin->min_w = bin->max_w = (double)microwatts / 1e6;
        while (at < count && changes[at].time_s < to_s) {
            microwatts += changes[at++].microwatts;
            bin->min_w = fmin(bin->min_w, (double)microwatts / 1e6);
            bin->max_w = fmax(bin->max_w, (double)microwatts / 1e6);
        }
        if (!(bin->mean_w > 0))
            *bin = (struct power_bin){NAN, NAN, NAN};
    }
    power_series_destroy(&curve->series);
}

static void finish(void *context, void *own, size_t count)
{
    struct total_power *power = context;
    struct curves_part *parts = own;
    for (size_t i = 0; i < power->curves.count; i++) {
        struct power_curve *curve = &power->curves.items[i];
        curve->bins = memory_zeroed(curve->bin_count, sizeof *curve->bins);
        for (size_t chunk = 0; chunk < count; chunk++)
            add_means(curve, parts[chunk].changes ? parts[chunk].changes[i] : NULL);
        find_extremes(curve);
    }
    for (size_t chunk = 0; chunk < count; chunk++)
        free(parts[chunk].changes);
}

void total_power_add_to_pass(struct pass *pass, struct total_power *power)
{
    if (power->curves.count == 0)
        return;
    for (size_t i = 0; i < power->curves.count; i++) {
        struct power_curve *curve = &power->curves.items[i];
        const struct group *group = curve->step ? &curve->step->group : &power->job->group;
        power_series_expect(&curve->series, curve->from_ms, curve->to_ms, group->loop_count);
    }
    *ARRAY_PUSH(&pass->consumers) = (struct consumer){.context = power,
                                                      .part_bytes = sizeof(struct curves_part),
                                                      .add_entry = add_entry,
                                                      .add_run = add_run,
                                                      .finish = finish};
}

void total_power_destroy(struct total_power *power)
{
    for (size_t i = 0; i < power->curves.count; i++) {
        power_series_destroy(&power->curves.items[i].series);
        free(power->curves.items[i].bins);
    }
    free(power->curves.items);
    free(power->curve_of_step);
    *power = (struct total_power){0};
}
