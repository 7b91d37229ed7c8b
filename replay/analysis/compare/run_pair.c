#include "replay/analysis/compare/run_pair.h"

#include <stdio.h>

const struct compared compared_figures[] = {{KEY_DURATION_S, -1, NULL},
                                            {KEY_NODES, 0, NULL},
                                            {KEY_ENERGY_J, -1, NULL},
                                            {KEY_ENERGY_PACKAGE_J, -1, NULL},
                                            {KEY_ENERGY_DRAM_J, -1, NULL},
                                            {KEY_ENERGY_GPU_J, -1, NULL},
                                            {KEY_ENERGY_DELAY_JS, -1, NULL},
                                            {KEY_CO2_G, 0, NULL},
                                            {KEY_COST, 0, NULL},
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

double run_pair_figure(const struct summary *run, enum key key)
{
    if (key == KEY_ENERGY_DELAY_JS)
        return facts_number(&run->facts, KEY_ENERGY_J) * facts_number(&run->facts, KEY_DURATION_S);
    return facts_number(&run->facts, key);
}

bool run_pair_is_like(const struct summary *first, const struct summary *second)
{
    return strcmp(facts_text(&first->facts, KEY_ENERGY_QUALITY),
                  facts_text(&second->facts, KEY_ENERGY_QUALITY)) == 0;
}

void run_pair_add_facts(const struct summary *first, const struct summary *second, struct facts *facts)
{
    facts_add_integer(facts, KEY_COMPARED_TO, (int64_t)first->job->id);
    facts_add_flag(facts, KEY_ENERGY_QUALITIES_DIFFER, !run_pair_is_like(first, second));
    for (const struct compared *figure = compared_figures; figure->key; figure++) {
        double before = run_pair_figure(first, figure->key);
        double difference = run_pair_figure(second, figure->key) - before;
        char name[64];
        snprintf(name, sizeof name, "%s_difference", key_table[figure->key].name);
        facts_add_figure(facts, facts_key_for(facts, name), difference);
        snprintf(name, sizeof name, "%s_change_frac", key_table[figure->key].name);
        facts_add_figure(facts, facts_key_for(facts, name), difference / before);
    }
}
