#include "replay/analysis/regions/region_rows.h"

#include "replay/analysis/regions/region_sums.h"
#include "replay/analysis/summary/job_energy.h"

#include <math.h>

/* A region is said to be fitted from this share of its time on, and an error matters from this share on. */
static const double MUCH_FITTED = 0.25, ERROR_MATTERS = 0.02;

static enum region_split choose_split(const struct region_sum *sum)
{
    const double *split_s = sum->split_s;
    double all_s = split_s[SPLIT_DIRECT] + split_s[SPLIT_FITTED] + split_s[SPLIT_BY_TIME];
    if (split_s[SPLIT_BY_TIME] > all_s / 2)
        return SPLIT_BY_TIME;
    return split_s[SPLIT_FITTED] > MUCH_FITTED * all_s ? SPLIT_FITTED : SPLIT_DIRECT;
}

static void add_energy_facts(const struct region_sum *sum, const struct energy_extent *extent,
                             struct facts *row)
{
    static const char *const names[REGION_SPLITS] = {"direct", REGION_SPLIT_FITTED, REGION_SPLIT_BY_TIME};
    enum region_split split = choose_split(sum);
    struct energy energy = sum->energy;
    if (split == SPLIT_BY_TIME)
        energy.doubts_j[DOUBT_REGION_BY_TIME] = energy.total_j;
    else if (split == SPLIT_FITTED)
        energy.doubts_j[DOUBT_REGION_FITTED] = energy.total_j;
    else if (sum->error_j >= ERROR_MATTERS * energy.total_j)
        energy.doubts_j[DOUBT_REGION_EDGES] = energy.total_j;
    /* Work and the parts of a node are not fitted, so they are known only from a region's own samples. */
    if (split != SPLIT_DIRECT) {
        energy.gflop = 0;
        memset(energy.domains_j + ENERGY_PACKAGE, 0, (ENERGY_DOMAINS - ENERGY_PACKAGE) * sizeof(double));
    }
    energy_add_facts(&energy, extent, row);
    if (!isfinite(facts_number(row, KEY_ENERGY_J)))
        return;
    facts_add_text(row, KEY_ENERGY_SPLIT, names[split]);
    if (split != SPLIT_BY_TIME)
        facts_add_figure(row, KEY_ENERGY_ERROR_J, sum->error_j);
}

/* A region's duration is its part of the job's, so that durations add up although nodes differ. */
static struct energy_extent find_extent(const struct region_sum *sum, const struct energy_extent *whole)
{
    double node_s = fmax(sum->node_s, fmin(sum->energy.times[whole->scope].covered_s, 0.001));
    return (struct energy_extent){.scope = whole->scope,
                                  .duration_s =
                                      whole->node_s > 0 ? whole->duration_s * node_s / whole->node_s : 0,
                                  .node_s = node_s,
                                  .held_s = fmin(node_s, sum->energy.times[whole->scope].covered_s),
                                  .nodes = sum->nodes};
}

static void add_row(struct region_rows *rows, struct region_sums *sums, uint32_t region,
                    const struct energy_extent *whole)
{
    const struct region_sum *sum = &sums->items[region];
    struct energy_extent extent = find_extent(sum, whole);
    struct facts *row = ARRAY_PUSH(&rows->rows);
    *row = (struct facts){0};
    facts_add_text(row, KEY_REGION, regions_label(sums->regions, region));
    facts_add_integer(row, KEY_JOB_ID, (int64_t)sums->store.job->id);
    if (region != REGION_UNMARKED)
        facts_add_integer(row, KEY_COUNT, (int64_t)sum->count);
    facts_add_figure(row, KEY_DURATION_S, extent.duration_s);
    facts_add_figure(row, KEY_NODE_HOURS, extent.node_s / 3600);
    /* Time without records may be only the rounding of EAR's clocks. */
    if (sum->energy.last_ms != 0 || extent.duration_s * 1000 > CLOCK_ROUNDING_MS)
        add_energy_facts(sum, &extent, row);
    else
        facts_add_figure(row, KEY_ENERGY_J, 0);
    facts_add_figure(row, KEY_ENERGY_FRAC,
                     facts_number(row, KEY_ENERGY_J) / facts_number(&rows->whole, KEY_ENERGY_J));
    if (region != REGION_UNMARKED && sum->inclusive_j > 0)
        facts_add_figure(row, KEY_ENERGY_INCLUSIVE_J, sum->inclusive_j);
    if (sum->highest_w > 0)
        job_energy_add_peak(&sums->series[region], sum->highest_w, row);
    for (size_t i = 0; i < REGION_METRICS; i++)
        if (sum->metrics[i].seconds > 0 && sum->metrics[i].seconds >= sum->energy.loops_s / 2)
            facts_add_figure(row, key_of_statistic(catalogue_at(region_metric_slots[i]), STAT_MEAN),
                             sum->metrics[i].total / sum->metrics[i].seconds);
}

void region_rows_compute(struct region_rows *rows, const struct job *job, const struct regions *regions,
                         struct pass_settings settings)
{
    struct pass pass = pass_of_job(job, settings);
    struct job_energy energy;
    struct region_sums sums;
    job_energy_add_to_pass(&energy, &pass);
    region_sums_add_to_pass(&sums, regions, &pass);
    pass_run(&pass);
    *rows = (struct region_rows){0};
    job_energy_add_facts(&energy, NULL, &rows->whole);
    struct energy_extent whole = job_energy_extent(&energy, NULL);
    /* The daemon's records may reach beyond EARL's, and a region with them. */
    double unmarked_s = whole.node_s;
    for (uint32_t region = 1; region <= regions->labels.count; region++) {
        struct region_sum *sum = &sums.items[region];
        sum->node_s = fmax(sum->node_s,
                           whole.node_s > job->group.node_s ? sum->energy.times[SCOPE_OF_JOBS].covered_s : 0);
        unmarked_s -= sum->node_s;
        add_row(rows, &sums, region, &whole);
    }
    sums.items[REGION_UNMARKED].node_s = fmax(0, round(unmarked_s * 1000) / 1000);
    add_row(rows, &sums, REGION_UNMARKED, &whole);
    region_sums_destroy(&sums);
    job_energy_destroy(&energy);
}

void region_rows_destroy(struct region_rows *rows)
{
    for (size_t i = 0; i < rows->rows.count; i++)
        facts_destroy(&rows->rows.items[i]);
    free(rows->rows.items);
    facts_destroy(&rows->whole);
}
