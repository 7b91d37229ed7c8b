#include "replay/analysis/regions/region_fit.h"

#include <math.h>

/* The standard error of a sample's start and end, and the most that whole seconds can make it. */
static const double EDGE_ERROR_S = 0.3, MOST_ROUNDING_S = 0.5;
/* A power is not believed if such errors could explain this much of how its group's part varies, */
static const double MOST_FROM_EDGES = 0.5;
/* nor if it may be off by this share of the lane's mean. No meter is taken to be better than LEAST_NOISE. */
static const double MOST_ERROR = 0.2, LEAST_NOISE = 0.002;
/* A region with this share of its group's time has the group's power. */
static const double NEARLY_ALL = 0.95;
/* A shift is sought where this share of the time is in samples of several regions. */
static const double MUCH_MIXED = 0.1;
/* Between two shifts, a difference of so many samples' squared scatter may be chance. */
static const double SHIFT_CHANCE = 10;
enum { SHIFT_STEP_MS = 250, UNSHIFTED = 6, SHIFTS = 11 }; /* from -1.5 s to 1 s */
enum { MOST_TRIAL_SAMPLES = 1000 };
enum { LEAST_SPARE_SAMPLES = 3, GROUPS = FIT_MOST_GROUPS };

/* Sums over the samples, weighted by their seconds. x holds each group's part of a sample's time. */
struct equations {
    double parts[GROUPS][GROUPS];           /* of x x' */
    double edges[GROUPS][GROUPS];           /* of d d', where d is what an error in an edge does to x */
    double values[GROUPS][FIT_MOST_VALUES]; /* of x y */
    double squares;                         /* of the power's square */
    double inverse[GROUPS][GROUPS];         /* of `parts` */
    size_t samples;
    double seconds;
    double edge_variance; /* in s² */
};

static void measure_regions(struct region_fit *fit, const struct region_track *track,
                            struct fit_sample sample)
{
    uint32_t first = region_track_first(track, sample.from_ms, sample.to_ms).region;
    bool mixed = false;
    REGION_TRACK_EACH (piece, track, sample.from_ms, sample.to_ms)
        mixed |= piece.region != first;
    REGION_TRACK_EACH (piece, track, sample.from_ms, sample.to_ms) {
        struct fitted_region *region = &fit->regions[piece.region];
        double seconds = (double)(piece.to_ms - piece.from_ms) / 1000;
        if (region->seconds == 0)
            *ARRAY_PUSH(&fit->seen) = piece.region;
        region->seconds += seconds;
        region->mixed_s += mixed ? seconds : 0;
    }
}

static int compare_need(const void *a, const void *b, void *regions)
{
    uint32_t x = *(const uint32_t *)a;
    uint32_t y = *(const uint32_t *)b;
    const struct fitted_region *all = regions;
    return all[x].mixed_s != all[y].mixed_s ? COMPARE(all[y].mixed_s, all[x].mixed_s) : COMPARE(x, y);
}

/* The regions that most need a fit each get a group, and the rest share the last. */
static void make_groups(struct region_fit *fit)
{
    qsort_r(fit->seen.items, fit->seen.count, sizeof *fit->seen.items, compare_need, fit->regions);
    fit->group_count = MIN_OF(fit->seen.count, (size_t)GROUPS);
    for (size_t i = 0; i < fit->seen.count; i++) {
        struct fitted_region *region = &fit->regions[fit->seen.items[i]];
        region->group = (unsigned)MIN_OF(i, fit->group_count - 1);
        fit->groups[region->group].seconds += region->seconds;
    }
}

/* A value that a sample lacks counts as the mean of those that have it. */
static void find_means(const struct fit_sample *samples, size_t count, double means[FIT_MOST_VALUES])
{
    for (size_t value = 0; value < FIT_MOST_VALUES; value++) {
        double sum = 0;
        double all_ms = 0;
        for (const struct fit_sample *sample = samples; sample < samples + count; sample++) {
            double ms = isfinite(sample->values[value]) ? (double)(sample->to_ms - sample->from_ms) : 0;
            sum += ms > 0 ? sample->values[value] * ms : 0;
            all_ms += ms;
        }
        means[value] = all_ms > 0 ? sum / all_ms : NAN;
    }
}

/* Where times are whole seconds, lengths that differ by one from the previous show how the rounding falls. */
static double find_edge_variance(const struct fit_sample *samples, size_t count)
{
    size_t changes = 0;
    for (size_t i = 1; i < count; i++) {
        int64_t change_ms =
            samples[i].to_ms - samples[i].from_ms - (samples[i - 1].to_ms - samples[i - 1].from_ms);
        changes += samples[i].to_ms % 1000 == 0 && (llabs(change_ms) == 1000 || llabs(change_ms) == 2000);
    }
    double rounding_s = MOST_ROUNDING_S * sqrt((double)changes / (double)count);
    return pow(fmax(EDGE_ERROR_S, rounding_s), 2);
}

static void add_sample(struct equations *sums, const struct region_fit *fit, const struct region_track *track,
                       struct fit_sample sample, const double means[FIT_MOST_VALUES])
{
    double seconds = (double)(sample.to_ms - sample.from_ms) / 1000;
    double parts[GROUPS] = {0};
    unsigned present[GROUPS];
    size_t count = 0;
    unsigned last = 0;
    REGION_TRACK_EACH (piece, track, sample.from_ms, sample.to_ms) {
        last = fit->regions[piece.region].group;
        if (parts[last] == 0)
            present[count++] = last;
        parts[last] += (double)(piece.to_ms - piece.from_ms) / 1000 / seconds;
    }
    for (const unsigned *a = present; a < present + count; a++) {
        for (const unsigned *b = present; b < present + count; b++) {
            double at_start = ((*a == present[0]) - parts[*a]) * ((*b == present[0]) - parts[*b]);
            double at_end = ((*a == last) - parts[*a]) * ((*b == last) - parts[*b]);
            sums->parts[*a][*b] += seconds * parts[*a] * parts[*b];
            sums->edges[*a][*b] += sums->edge_variance / seconds * (at_start + at_end);
        }
        for (size_t i = 0; i < FIT_MOST_VALUES; i++)
            sums->values[*a][i] +=
                seconds * parts[*a] * (isfinite(sample.values[i]) ? sample.values[i] : means[i]);
    }
    sums->squares += seconds * sample.values[0] * sample.values[0];
    sums->seconds += seconds;
    sums->samples++;
}

/* Gauss-Jordan in place. A little is added to the diagonal, so groups in a fixed mix get a huge error. */
static void invert(struct equations *sums, size_t count)
{
    double(*matrix)[GROUPS] = sums->inverse;
    for (size_t i = 0; i < count; i++) {
        memcpy(matrix[i], sums->parts[i], count * sizeof **matrix);
        matrix[i][i] *= 1 + 1e-13;
    }
    for (size_t pivot = 0; pivot < count; pivot++) {
        double scale = 1 / matrix[pivot][pivot];
        matrix[pivot][pivot] = 1;
        for (size_t column = 0; column < count; column++)
            matrix[pivot][column] *= scale;
        for (size_t row = 0; row < count; row++) {
            if (row == pivot)
                continue;
            double factor = matrix[row][pivot];
            matrix[row][pivot] = 0;
            for (size_t column = 0; column < count; column++)
                matrix[row][column] -= factor * matrix[pivot][column];
        }
    }
}

static void solve(struct region_fit *fit, struct equations *sums)
{
    size_t count = fit->group_count;
    invert(sums, count);
    for (size_t group = 0; group < count; group++) {
        for (size_t value = 0; value < FIT_MOST_VALUES; value++) {
            double *result = &fit->groups[group].values[value];
            *result = 0;
            for (size_t other = 0; other < count; other++)
                *result += sums->inverse[group][other] * sums->values[other][value];
        }
    }
    double left = sums->squares;
    for (size_t a = 0; a < count; a++) {
        left -= 2 * fit->groups[a].values[0] * sums->values[a][0];
        for (size_t b = 0; b < count; b++)
            left += fit->groups[a].values[0] * sums->parts[a][b] * fit->groups[b].values[0];
    }
    double spare = fmax(1, (double)sums->samples - (double)count);
    fit->scatter_w = sqrt(fmax(0, left) / sums->seconds * (double)sums->samples / spare);
}

/* Sets a group's error, and returns how doubtful its power is: above 1, it is not believed. */
static double judge(struct region_fit *fit, const struct equations *sums, size_t group)
{
    const double *row = sums->inverse[group];
    double from_edges = 0;
    double bias_w = 0;
    for (size_t a = 0; a < fit->group_count; a++) {
        for (size_t b = 0; b < fit->group_count; b++) {
            from_edges += row[a] * sums->edges[a][b] * row[b] / row[group];
            bias_w += row[a] * sums->edges[a][b] * fit->groups[b].values[0];
        }
    }
    double spare = fmax(1, (double)sums->samples - (double)fit->group_count);
    double students_t = 1.96 + 2.4 / spare + 3 / (spare * spare);
    double noise_w = fmax(fit->scatter_w, LEAST_NOISE * fit->mean_w);
    struct fit_group *judged = &fit->groups[group];
    /* Errors in the edges pull the powers towards each other. */
    judged->error_w = students_t * noise_w * sqrt(row[group] * sums->seconds / (double)sums->samples) +
                      fabs(bias_w) / (1 - fmin(from_edges, MOST_FROM_EDGES));
    double doubt = fmax(judged->error_w / (MOST_ERROR * fit->mean_w), from_edges / MOST_FROM_EDGES);
    if (!isfinite(judged->error_w))
        return INFINITY;
    return judged->values[0] > 0 ? doubt : doubt + 1;
}

/* Adds the row and the column `from` to those of `to`, and moves the last into their place. */
static void join_in_matrix(double matrix[GROUPS][GROUPS], size_t last, size_t from, size_t to)
{
    for (size_t i = 0; i <= last; i++) {
        matrix[to][i] += matrix[from][i];
        matrix[from][i] = matrix[last][i];
    }
    for (size_t i = 0; i < last; i++) {
        matrix[i][to] += matrix[i][from];
        matrix[i][from] = matrix[i][last];
    }
}

/* Joins a group with the one that it is most confused with: the one whose power falls as its own rises. */
static void join_group(struct region_fit *fit, struct equations *sums, size_t group)
{
    size_t partner = group == 0;
    double(*inverse)[GROUPS] = sums->inverse;
    for (size_t other = 0; other < fit->group_count; other++)
        if (other != group && inverse[group][other] / sqrt(inverse[other][other]) <
                                  inverse[group][partner] / sqrt(inverse[partner][partner]))
            partner = other;
    size_t from = MAX_OF(group, partner);
    size_t to = MIN_OF(group, partner);
    size_t last = --fit->group_count;
    join_in_matrix(sums->parts, last, from, to);
    join_in_matrix(sums->edges, last, from, to);
    for (size_t i = 0; i < FIT_MOST_VALUES; i++) {
        sums->values[to][i] += sums->values[from][i];
        sums->values[from][i] = sums->values[last][i];
    }
    fit->groups[to].seconds += fit->groups[from].seconds;
    fit->groups[from] = fit->groups[last];
    for (size_t i = 0; i < fit->seen.count; i++) {
        unsigned *own = &fit->regions[fit->seen.items[i]].group;
        *own = (unsigned)(*own == from ? to : *own == last ? from : *own);
    }
}

/* Joins the most doubtful group with another. False if all are believed. */
static bool join_doubtful_group(struct region_fit *fit, struct equations *sums)
{
    size_t worst = 0;
    double most_doubt = 0;
    for (size_t group = 0; group < fit->group_count; group++) {
        double doubt = judge(fit, sums, group);
        worst = doubt > most_doubt ? group : worst;
        most_doubt = fmax(doubt, most_doubt);
    }
    if (fit->group_count == 1 || (most_doubt <= 1 && sums->samples >= fit->group_count + LEAST_SPARE_SAMPLES))
        return false;
    join_group(fit, sums, worst);
    return true;
}

/* What is the same in each try at fitting one lane. */
struct lane_samples {
    const struct region_track *track;
    const struct fit_sample *items;
    size_t count, stride; /* only every stride-th is used */
    double means[FIT_MOST_VALUES];
    double edge_variance;
};

static struct fit_sample shifted(struct fit_sample sample, int64_t shift_ms)
{
    sample.from_ms += shift_ms;
    sample.to_ms += shift_ms;
    return sample;
}

static void clear_fit(struct region_fit *fit)
{
    while (fit->seen.count > 0)
        fit->regions[fit->seen.items[--fit->seen.count]] = (struct fitted_region){0};
    *fit = (struct region_fit){.regions = fit->regions, .seen = fit->seen, .mean_w = 1};
}

/* Fits as if each sample were `shift_ms` later than its record says. Returns the scatter before any join. */
static double fit_shifted(struct region_fit *fit, const struct lane_samples *samples, int64_t shift_ms)
{
    clear_fit(fit);
    fit->shift_ms = shift_ms;
    for (size_t i = 0; i < samples->count; i += samples->stride)
        measure_regions(fit, samples->track, shifted(samples->items[i], shift_ms));
    make_groups(fit);
    struct equations *sums = memory_zeroed(1, sizeof *sums);
    sums->edge_variance = samples->edge_variance;
    for (size_t i = 0; i < samples->count; i += samples->stride)
        add_sample(sums, fit, samples->track, shifted(samples->items[i], shift_ms), samples->means);
    fit->mean_w = samples->means[0];
    fit->spread_w = sqrt(fmax(0, sums->squares / sums->seconds - fit->mean_w * fit->mean_w));
    solve(fit, sums);
    double scatter_w = fit->scatter_w;
    while (join_doubtful_group(fit, sums))
        solve(fit, sums);
    free(sums);
    return scatter_w;
}

static bool is_much_mixed(const struct region_fit *fit)
{
    double seconds = 0;
    double mixed_s = 0;
    for (size_t i = 0; i < fit->seen.count; i++) {
        seconds += fit->regions[fit->seen.items[i]].seconds;
        mixed_s += fit->regions[fit->seen.items[i]].mixed_s;
    }
    return mixed_s > MUCH_MIXED * seconds;
}

/* What came of fitting a lane with one shift. */
struct shift_trial {
    double scatter_w;
    double powers_w[GROUPS]; /* of the regions that most need a fit */
};

static bool fits_as_well(const struct shift_trial *trial, const struct shift_trial *best,
                         double spare_samples)
{
    return spare_samples * (1 - pow(best->scatter_w / trial->scatter_w, 2)) <= SHIFT_CHANCE;
}

/*
 * Whole seconds are cut down, and meters lag, so all samples may be off the same way. That would give each
 * region some of its neighbour's power. Where several shifts fit as well, the errors take in their results.
 * `fit` comes with the unshifted result.
 */
static void fit_best_shift(struct region_fit *fit, const struct lane_samples *samples)
{
    uint32_t regions[GROUPS];
    size_t count = MIN_OF(fit->seen.count, (size_t)GROUPS);
    memcpy(regions, fit->seen.items, count * sizeof *regions);
    struct lane_samples some = *samples;
    some.stride = 1 + (samples->count - 1) / MOST_TRIAL_SAMPLES;
    double spare = (double)samples->count / (double)some.stride - (double)count;
    struct shift_trial trials[SHIFTS];
    const struct shift_trial *best = trials;
    for (struct shift_trial *trial = trials; trial < trials + SHIFTS; trial++) {
        trial->scatter_w = fit_shifted(fit, &some, (trial - trials - UNSHIFTED) * SHIFT_STEP_MS);
        for (size_t i = 0; i < count; i++)
            trial->powers_w[i] = region_fit_power_w(fit, regions[i]);
        best = trial->scatter_w < best->scatter_w ? trial : best;
    }
    const struct shift_trial *used =
        fits_as_well(&trials[UNSHIFTED], best, spare) ? &trials[UNSHIFTED] : best;
    fit_shifted(fit, samples, (used - trials - UNSHIFTED) * SHIFT_STEP_MS);
    for (size_t i = 0; i < count; i++) {
        if (!region_fit_own_group(fit, regions[i]))
            continue;
        double furthest_w = 0;
        for (const struct shift_trial *trial = trials; trial < trials + SHIFTS; trial++)
            if (fits_as_well(trial, best, spare))
                furthest_w = fmax(furthest_w, fabs(trial->powers_w[i] - used->powers_w[i]));
        struct fit_group *group = &fit->groups[fit->regions[regions[i]].group];
        group->error_w = hypot(group->error_w, furthest_w);
    }
}

void region_fit_run(struct region_fit *fit, const struct region_track *track, size_t region_count,
                    const struct fit_sample *samples, size_t count)
{
    if (!fit->regions)
        fit->regions = memory_zeroed(region_count, sizeof *fit->regions);
    clear_fit(fit);
    if (count == 0)
        return;
    struct lane_samples lane = {track, samples, count, 1,
                                .edge_variance = find_edge_variance(samples, count)};
    find_means(samples, count, lane.means);
    if (fit_shifted(fit, &lane, 0) > LEAST_NOISE * lane.means[0] && is_much_mixed(fit))
        fit_best_shift(fit, &lane);
}

void region_fit_destroy(struct region_fit *fit)
{
    free(fit->regions);
    free(fit->seen.items);
}

const struct fit_group *region_fit_own_group(const struct region_fit *fit, uint32_t region)
{
    const struct fitted_region *fitted = &fit->regions[region];
    const struct fit_group *group = &fit->groups[fitted->group];
    return fitted->seconds > 0 && fitted->seconds >= NEARLY_ALL * group->seconds ? group : NULL;
}

double region_fit_power_w(const struct region_fit *fit, uint32_t region)
{
    return fit->regions[region].seconds > 0 ? fit->groups[fit->regions[region].group].values[0] : fit->mean_w;
}
