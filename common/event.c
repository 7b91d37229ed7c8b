#include "common/event.h"

#include "common/annotate.h"

static const char *const states[] = {"NO_PERIOD",
                                     "FIRST_ITERATION",
                                     "EVALUATING_LOCAL_SIGNATURE",
                                     "SIGNATURE_STABLE",
                                     "PROJECTION_ERROR",
                                     "RECOMPUTING_N",
                                     "SIGNATURE_HAS_CHANGED",
                                     "TEST_LOOP",
                                     "EVALUATING_GLOBAL_SIGNATURE"};
static const char *const phases[] = {NULL,           "APP_COMP_BOUND",   "APP_MPI_BOUND",
                                     "APP_IO_BOUND", "APP_BUSY_WAITING", "APP_CPU_GPU"};
static const char *const accuracies[] = {"OPT_NOT_READY", "OPT_OK", "OPT_NOT_OK", "OPT_TRY_AGAIN"};

const struct event_type event_types[] = {
    {0, "new_frequency", "kHz", NULL, 0},
    {1, "cluster_policy", "", NULL, 0},
    {2, "policy_error", "", NULL, 0},
    {3, "dynais_off", "", NULL, 0},
    {4, "earl_state", "", states, COUNT_OF(states)},
    {5, "earl_phase", "", phases, COUNT_OF(phases)},
    {6, "policy_phase", "", NULL, 0},
    {7, "mpi_load_balance", "", NULL, 0},
    {8, "optim_accuracy", "", accuracies, COUNT_OF(accuracies)},
    {9, "energy_saving", "%", NULL, 0},
    {10, "power_saving", "%", NULL, 0},
    {11, "performance_penalty", "%", NULL, 0},
    {12, "energy_saving_avg", "%", NULL, 0},
    {13, "power_saving_avg", "%", NULL, 0},
    {14, "performance_penalty_avg", "%", NULL, 0},
    {21, "time_compute", "us", NULL, 0},
    {22, "time_mpi", "us", NULL, 0},
    {23, "time_io", "us", NULL, 0},
    {24, "time_busy_waiting", "us", NULL, 0},
    {25, "time_cpu_gpu", "us", NULL, 0},
    {26, "time_cpu_bound", "us", NULL, 0},
    {27, "time_memory_bound", "us", NULL, 0},
    {28, "time_mixed", "us", NULL, 0},
    {42, "gpu_energy_saving", "%", NULL, 0},
    {43, "gpu_power_saving", "%", NULL, 0},
    {44, "gpu_performance_penalty", "%", NULL, 0},
    {45, "gpu_energy_saving_avg", "%", NULL, 0},
    {46, "gpu_power_saving_avg", "%", NULL, 0},
    {47, "gpu_performance_penalty_avg", "%", NULL, 0},
    {100, "power_monitor_start_error", "", NULL, 0},
    {101, "app_api_start_error", "", NULL, 0},
    {102, "dynamic_config_start_error", "", NULL, 0},
    {103, "uncore_start_error", "", NULL, 0},
    {104, "rapl_start_error", "", NULL, 0},
    {105, "energy_start_error", "", NULL, 0},
    {106, "connector_start_error", "", NULL, 0},
    {107, "remote_connector_start_error", "", NULL, 0},
    {300, "dc_power_error", "", NULL, 0},
    {301, "temperature_error", "", NULL, 0},
    {302, "frequency_error", "", NULL, 0},
    {303, "rapl_error", "", NULL, 0},
    {304, "bandwidth_error", "", NULL, 0},
    {305, "cpi_error", "", NULL, 0},
    {500, "powercap_value", "", NULL, 0},
    {501, "powercap_reset", "", NULL, 0},
    {502, "powercap_raised", "", NULL, 0},
    {503, "powercap_lowered", "", NULL, 0},
    {504, "powercap_set", "", NULL, 0},
    {505, "powercap_default_asked", "", NULL, 0},
    {506, "power_released", "", NULL, 0},
    {600, "cluster_power", "", NULL, 0},
    {601, "node_powercap", "", NULL, 0},
    {602, "power_unlimited", "", NULL, 0},
};
const size_t event_type_count = COUNT_OF(event_types);

const struct event_type *event_type_find(uint64_t type)
{
    for (size_t i = 0; i < event_type_count; i++)
        if (event_types[i].type == type)
            return &event_types[i];
    return NULL;
}
