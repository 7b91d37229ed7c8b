#include "replay/analysis/summary/comparison.h"

#include "replay/analysis/ledger/energy.h"

#include <stdio.h>
#include <string.h>

const struct compared compared_figures[] = {{"duration_s", "Duration", "s", -1},
                                            {"nodes", "Nodes", "", 0},
                                            {"energy_j", "Energy", "J", -1},
                                            {"energy_package_j", "  package", "J", -1},
                                            {"energy_dram_j", "  DRAM", "J", -1},
                                            {"energy_gpu_j", "  GPU", "J", -1},
                                            {"energy_delay_js", "Energy x time", "J s", -1},
                                            {"node_power_mean_w", "Mean node power", "W", 0},
                                            {"node_power_peak_w", "Peak node power", "W", 0},
                                            {"avg_cpufreq_mean", "CPU frequency", "kHz", 0},
                                            {"avg_imcfreq_mean", "Uncore frequency", "kHz", 0},
                                            {"gpu_freq_mean", "GPU frequency", "kHz", 0},
                                            {"gflops_per_watt", "GFLOPS per watt", "", 1},
                                            {"gflops_mean", "CPU rate per node", "GFLOPS", 1},
                                            {"gbs_mean", "Memory bandwidth", "GB/s", 0},
                                            {"cpi_mean", "CPI", "", 0},
                                            {"perc_mpi_mean", "Time in MPI", "%", -1},
                                            {"gpu_util_mean", "GPU utilization", "%", 1},
                                            {NULL, NULL, NULL, 0}};

double comparison_figure(const struct summary *run, const char *key)
{
    if (strcmp(key, "energy_delay_js") == 0)
        return facts_number(&run->facts, "energy_j") * facts_number(&run->facts, "duration_s");
    if (facts_find(&run->facts, key))
        return facts_number(&run->facts, key);
    double sum = 0;
    double weights = 0;
    for (size_t i = 0; i < run->job->step_count; i++) {
        double value = facts_number(&run->steps[i].facts, key);
        double weight = value > 0 ? facts_number(&run->steps[i].facts, "node_hours") : 0;
        sum += known(value) * weight;
        weights += weight;
    }
    return sum / weights;
}

void comparison_add_facts(const struct summary *first, const struct summary *second, struct facts *facts)
{
    facts_add_integer(facts, "compared_to", (int64_t)first->job->id);
    for (const struct compared *figure = compared_figures; figure->key; figure++) {
        double before = comparison_figure(first, figure->key);
        double difference = comparison_figure(second, figure->key) - before;
        char key[64];
        snprintf(key, sizeof key, "%s_difference", figure->key);
        facts_add_figure(facts, key, difference);
        snprintf(key, sizeof key, "%s_change_frac", figure->key);
        facts_add_figure(facts, key, difference / before);
    }
}
