/*
 * The sum of entries' powers over time, to the second, from which the peak of that sum is known. It adds
 * whole microwatts, so the result does not depend on the order. All zero bytes are an empty one.
 */
#ifndef EARVIZ_POWER_SERIES_H
#define EARVIZ_POWER_SERIES_H

#include "replay/analysis/ledger/entry.h"
#include "replay/base/memory.h"

#include <pthread.h>
#include <stdint.h>

struct power_change {
    int64_t time_s, microwatts;
};

struct power_series {
    ARRAY(struct power_change) changes;
    size_t merged; /* the number of changes when they were last merged */
    pthread_mutex_t lock;
    int64_t *by_second; /* further changes from first_s on, where many were expected */
    int64_t first_s, second_count;
};

/* Says how many entries will come for a time, so that many can be added quickly. It may be left out. */
void power_series_expect(struct power_series *series, int64_t from_ms, int64_t to_ms, uint64_t entries);

/* Any number of threads may add at once. */
void power_series_add(struct power_series *series, int64_t from_ms, int64_t to_ms, double power_w);
void power_series_add_run(struct power_series *series, const struct entry_run *run);

/* Leaves all in `changes`, in order and one for each second in which the sum changes. */
void power_series_merge(struct power_series *series);

/* The highest sum, or 0. */
double power_series_peak_w(struct power_series *series);

/* Leaves it empty. */
void power_series_destroy(struct power_series *series);

#endif
