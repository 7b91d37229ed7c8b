#include "replay/analysis/regions/region_fit.h"

#include <math.h>

/* The standard error of a sample's start and end, as meters lag; and the most that whole seconds can cause.
 */
static const double EDGE_ERROR_S = 0.3, MOST_ROUNDING_S = 0.5;
/* A power is not believed if such errors could explain this much of how its group's part varies, */
static const double MOST_FROM_EDGES = 0.5;
/* nor if it may be off by this share of the lane's mean. No meter is taken to be better than LEAST_NOISE. */
static const double MOST_ERROR = 0.2, LEAST_NOISE = 0.002;
/* A region with this share of its group's time has the group's power. */
static const double NEARLY_ALL = 0.95;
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
                            const struct fit_sample *sample)
{
    uint32_t first = region_track_first(track, sample->from_ms, sample->to_ms).region;
    bool mixed = false;
    REGION_TRACK_EACH (piece, track, sample->from_ms, sample->to_ms)
        mixed |= piece.region != first;
    REGION_TRACK_EACH (piece, track, sample->from_ms, sample->to_ms) {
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
                       const struct fit_sample *sample, const double means[FIT_MOST_VALUES])
{
    double seconds = (double)(sample->to_ms - sample->from_ms) / 1000;
    double parts[GROUPS] = {0};
    unsigned present[GROUPS];
    size_t count = 0;
    unsigned last = 0;
    REGION_TRACK_EACH (piece, track, sample->from_ms, sample->to_ms) {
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
                seconds * parts[*a] * (isfinite(sample->values[i]) ? sample->values[i] : means[i]);
    }
    sums->squares += seconds * sample->values[0] * sample->values[0];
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

/* True if all groups are believed; else it joins the most doubtful with another. */
static bool try_groups(struct region_fit *fit, struct equations *sums)
{
    solve(fit, sums);
    size_t worst = 0;
    double most_doubt = 0;
    for (size_t group = 0; group < fit->group_count; group++) {
        double doubt = judge(fit, sums, group);
        worst = doubt > most_doubt ? group : worst;
        most_doubt = fmax(doubt, most_doubt);
    }
    if (fit->group_count == 1 || (most_doubt <= 1 && sums->samples >= fit->group_count + LEAST_SPARE_SAMPLES))
        return true;
    join_group(fit, sums, worst);
    return false;
}

void region_fit_run(struct region_fit *fit, const struct region_track *track, size_t region_count,
                    const struct fit_sample *samples, size_t count)
{
    if (!fit->regions)
        fit->regions = memory_zeroed(region_count, sizeof *fit->regions);
    while (fit->seen.count > 0)
        fit->regions[fit->seen.items[--fit->seen.count]] = (struct fitted_region){0};
    *fit = (struct region_fit){.regions = fit->regions, .seen = fit->seen, .mean_w = 1};
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++)
        measure_regions(fit, track, &samples[i]);
    make_groups(fit);
    double means[FIT_MOST_VALUES];
    find_means(samples, count, means);
    struct equations *sums = memory_zeroed(1, sizeof *sums);
    sums->edge_variance = find_edge_variance(samples, count);
    for (size_t i = 0; i < count; i++)
        add_sample(sums, fit, track, &samples[i], means);
    fit->mean_w = means[0];
    fit->spread_w = sqrt(fmax(0, sums->squares / sums->seconds - means[0] * means[0]));
    while (!try_groups(fit, sums))
        continue;
    free(sums);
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
