/* Something to plot, as the configuration defines it: a name for -m, and the slots that hold its values. */
#ifndef EARVIZ_MEASURE_H
#define EARVIZ_MEASURE_H

#include "common/catalogue.h"

enum { MEASURE_MAX_DEVICES = 16 };

/* How a measure of the node is made from the values of its GPUs. */
enum gpu_combination { GPUS_APART, GPUS_TOTAL, GPUS_MEAN };

struct measure {
    const char *name;
    const char *label; /* for people, without the unit */
    const char *unit;  /* "" if there is none, or the user's label has it */
    enum scope scope;  /* node, socket or GPU */
    enum nature nature;
    size_t count; /* 1 for a node metric; 0 if no known column matches */
    uint16_t slots[MEASURE_MAX_DEVICES];
    uint8_t devices[MEASURE_MAX_DEVICES]; /* the socket or GPU number of each slot, rising */
    enum gpu_combination combination;     /* unless GPUS_APART, slots[0] is the first of all GPUs' */
    bool has_range;
    double range_min, range_max, step; /* for -r; a step of 0 means no bands */
};

/* A metric of the catalogue, other than EXTRA, as the default configuration has it. */
struct measure measure_of_metric(const struct metric *metric);

/*
 * A total or mean over a node's GPUs, by the name of its column or metric in ear-job-visualizer's older
 * configurations: tot_gpu_pwr, avg_gpu_util. False for any other name.
 */
bool measure_of_gpus(const char *name, struct measure *measure);

/* "GPU" or "socket"; NULL for a measure of the node. */
const char *measure_device_name(const struct measure *measure);

#endif
