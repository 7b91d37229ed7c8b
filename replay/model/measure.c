#include "replay/model/measure.h"

#include "common/annotate.h"

#include <strings.h>

struct measure measure_of_metric(const struct metric *metric)
{
    struct measure measure = {.name = metric->name,
                              .label = metric->label,
                              .unit = metric->unit,
                              .scope = metric->scope,
                              .nature = metric->nature,
                              .count = metric->width,
                              .has_range = metric->range.max > metric->range.min,
                              .range_min = metric->range.min,
                              .range_max = metric->range.max,
                              .step = metric->range.step};
    for (unsigned device = 0; device < metric->width; device++) {
        measure.slots[device] = (uint16_t)(metric->slot + device);
        measure.devices[device] = (uint8_t)device;
    }
    return measure;
}

bool measure_of_gpus(const char *name, struct measure *measure)
{
    static const struct {
        const char *name, *column, *label;
        uint16_t slot;
        enum gpu_combination combination;
    } rows[] = {
        {"tot_gpu_power", "tot_gpu_pwr", "Power of all GPUs", SLOT_GPU_POWER, GPUS_TOTAL},
        {"avg_gpu_power", "avg_gpu_pwr", "Mean GPU power", SLOT_GPU_POWER, GPUS_MEAN},
        {"avg_gpu_freq", "avg_gpu_freq", "Mean GPU frequency", SLOT_GPU_FREQ, GPUS_MEAN},
        {"avg_gpu_memfreq", "avg_gpu_memfreq", "Mean GPU memory frequency", SLOT_GPU_MEMFREQ, GPUS_MEAN},
        {"avg_gpu_util", "avg_gpu_util", "Mean GPU utilization", SLOT_GPU_UTIL, GPUS_MEAN},
        {"avg_gpu_memutil", "avg_gpu_memutil", "Mean GPU memory utilization", SLOT_GPU_MEMUTIL, GPUS_MEAN},
        {"avg_gr_engine_active", "avg_gr_engine_active", "Mean graphics engine activity",
         SLOT_DCGM_GR_ENGINE_ACTIVE, GPUS_MEAN},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (strcasecmp(name, rows[i].name) != 0 && strcasecmp(name, rows[i].column) != 0)
            continue;
        const struct metric *metric = catalogue_at(rows[i].slot);
        *measure = (struct measure){.name = rows[i].name,
                                    .label = rows[i].label,
                                    .unit = metric->unit,
                                    .scope = SCOPE_NODE,
                                    .nature = metric->nature,
                                    .count = 1,
                                    .slots = {rows[i].slot},
                                    .combination = rows[i].combination};
        return true;
    }
    return false;
}

const char *measure_device_name(const struct measure *measure)
{
    return measure->scope == SCOPE_GPU ? "GPU" : measure->scope == SCOPE_SOCKET ? "socket" : NULL;
}
