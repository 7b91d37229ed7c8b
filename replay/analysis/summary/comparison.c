#include "replay/analysis/summary/comparison.h"

#include <math.h>
#include <stdio.h>

const struct compared compared_figures[] = {{KEY_DURATION_S, -1, NULL},
                                            {KEY_NODES, 0, NULL},
                                            {KEY_ENERGY_J, -1, NULL},
                                            {KEY_ENERGY_PACKAGE_J, -1, NULL},
                                            {KEY_ENERGY_DRAM_J, -1, NULL},
                                            {KEY_ENERGY_GPU_J, -1, NULL},
                                            {KEY_ENERGY_DELAY_JS, -1, NULL},
                                            {KEY_NODE_POWER_MEAN_W, 0, NULL},
                                            {KEY_NODE_POWER_PEAK_W, 0, NULL},
                                            {KEY_AVG_CPUFREQ_MEAN, 0, "CPU frequency"},
                                            {KEY_AVG_IMCFREQ_MEAN, 0, "Uncore frequency"},
                                            {KEY_GPU_FREQ_MEAN, 0, NULL},
                                            {KEY_GFLOPS_PER_WATT, 1, NULL},
                                            {KEY_GFLOPS_MEAN, 1, "CPU rate per node"},
                                            {KEY_GBS_MEAN, 0, NULL},
                                            {KEY_CPI_MEAN, 0, "CPI"},
                                            {KEY_PERC_MPI_MEAN, -1, NULL},
                                            {KEY_GPU_UTIL_MEAN, 1, NULL},
                                            {KEY_NONE, 0, NULL}};

double comparison_figure(const struct summary *run, enum key key)
{
    if (key == KEY_ENERGY_DELAY_JS)
        return facts_number(&run->facts, KEY_ENERGY_J) * facts_number(&run->facts, KEY_DURATION_S);
    if (facts_find(&run->facts, key))
        return facts_number(&run->facts, key);
    double combined[] = {[COMBINE_NONE] = NAN,
                         [COMBINE_SUM] = NAN,
                         [COMBINE_MIN] = NAN,
                         [COMBINE_MAX] = NAN,
                         [COMBINE_MEAN] = 0};
    double weights = 0;
    for (size_t i = 0; i < run->job->step_count; i++) {
        double value = facts_number(&run->steps[i].facts, key);
        double weight = facts_number(&run->steps[i].facts, KEY_NODE_HOURS);
        if (isnan(value) || (key_table[key].zero_is_unknown && value <= 0))
            continue;
        combined[COMBINE_SUM] = isnan(combined[COMBINE_SUM]) ? value : combined[COMBINE_SUM] + value;
        combined[COMBINE_MIN] = fmin(combined[COMBINE_MIN], value);
        combined[COMBINE_MAX] = fmax(combined[COMBINE_MAX], value);
        combined[COMBINE_MEAN] += value * weight;
        weights += weight;
    }
    combined[COMBINE_MEAN] /= weights;
    return combined[key_table[key].combine];
}

void comparison_add_facts(const struct summary *first, const struct summary *second, struct facts *facts)
{
    facts_add_integer(facts, KEY_COMPARED_TO, (int64_t)first->job->id);
    for (const struct compared *figure = compared_figures; figure->key; figure++) {
        double before = comparison_figure(first, figure->key);
        double difference = comparison_figure(second, figure->key) - before;
        char name[64];
        snprintf(name, sizeof name, "%s_difference", key_table[figure->key].name);
        facts_add_figure(facts, facts_key_for(facts, name), difference);
        snprintf(name, sizeof name, "%s_change_frac", key_table[figure->key].name);
        facts_add_figure(facts, facts_key_for(facts, name), difference / before);
    }
}
