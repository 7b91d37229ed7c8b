#include "replay/model/measure.h"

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

const char *measure_device_name(const struct measure *measure)
{
    return measure->scope == SCOPE_GPU ? "GPU" : measure->scope == SCOPE_SOCKET ? "socket" : NULL;
}
