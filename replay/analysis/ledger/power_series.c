#include "replay/analysis/ledger/power_series.h"

#include "common/annotate.h"

#include <math.h>

enum { MOST_SECONDS = 1 << 23, LEAST_MERGED = 4096 };

/* Higher powers are impossible on any machine, and would overflow the sums. */
static const double MOST_W = 1e7;

void power_series_expect(struct power_series *series, int64_t from_ms, int64_t to_ms, uint64_t entries)
{
    int64_t seconds = to_ms / 1000 - from_ms / 1000 + 2;
    if (seconds > MOST_SECONDS || entries < LEAST_MERGED || entries < (uint64_t)seconds / 4)
        return;
    series->first_s = from_ms / 1000;
    series->second_count = seconds;
    series->by_second = memory_zeroed((size_t)seconds, sizeof *series->by_second);
}

static int compare_changes(const void *a, const void *b)
{
    return COMPARE(((const struct power_change *)a)->time_s, ((const struct power_change *)b)->time_s);
}

static void merge_changes(struct power_series *series)
{
    struct power_change *changes = series->changes.items;
    memory_sort(changes, series->changes.count, sizeof *changes, compare_changes);
    size_t kept = 0;
    for (size_t i = 0; i < series->changes.count; i++) {
        if (kept > 0 && changes[kept - 1].time_s == changes[i].time_s)
            changes[kept - 1].microwatts += changes[i].microwatts;
        else
            changes[kept++] = changes[i];
        kept -= changes[kept - 1].microwatts == 0;
    }
    series->merged = series->changes.count = kept;
}

static void add_to_list(struct power_series *series, int64_t time_s, int64_t microwatts)
{
    size_t count = series->changes.count;
    if (count > 0 && series->changes.items[count - 1].time_s == time_s)
        series->changes.items[count - 1].microwatts += microwatts;
    else
        *ARRAY_PUSH(&series->changes) = (struct power_change){time_s, microwatts};
    if (series->changes.count > MAX_OF(2 * series->merged, (size_t)LEAST_MERGED))
        merge_changes(series);
}

static inline int64_t second_of(int64_t time_ms)
{
    return (time_ms + 500) / 1000;
}

/* The caller holds the lock. */
static inline void add_change(struct power_series *series, int64_t time_ms, int64_t microwatts)
{
    int64_t time_s = second_of(time_ms);
    if ((uint64_t)(time_s - series->first_s) < (uint64_t)series->second_count)
        series->by_second[time_s - series->first_s] += microwatts;
    else
        add_to_list(series, time_s, microwatts);
}

static int64_t microwatts_of(double power_w)
{
    return (int64_t)(MIN_OF(power_w, MOST_W) * 1e6 + 0.5);
}

void power_series_add(struct power_series *series, int64_t from_ms, int64_t to_ms, double power_w)
{
    struct entry_run run = {.mean.begin_ms = from_ms, .count = 1, .end_ms = &to_ms, .power_w = &power_w};
    power_series_add_run(series, &run);
}

void power_series_add_run(struct power_series *series, const struct entry_run *run)
{
    int64_t time_ms = run->mean.begin_ms;
    int64_t before = 0;
    pthread_mutex_lock(&series->lock);
    for (size_t i = 0; i < run->count; time_ms = run->end_ms[i++]) {
        int64_t microwatts = microwatts_of(run->power_w[i]);
        add_change(series, time_ms, microwatts - before);
        before = microwatts;
    }
    add_change(series, time_ms, -before);
    pthread_mutex_unlock(&series->lock);
    /* The seconds have left the cache since the last node, and the next run is likely to be like this one. */
    for (size_t i = 0; i < run->count; i++) {
        uint64_t index =
            (uint64_t)(second_of(run->end_ms[i] + time_ms - run->mean.begin_ms) - series->first_s);
        if (index < (uint64_t)series->second_count)
            __builtin_prefetch(&series->by_second[index], 1, 2);
    }
}

void power_series_merge(struct power_series *series)
{
    bool is_merged = series->changes.count == 0; /* since by_second is in order */
    for (int64_t second = 0; second < series->second_count; second++)
        if (series->by_second[second] != 0)
            *ARRAY_PUSH(&series->changes) =
                (struct power_change){series->first_s + second, series->by_second[second]};
    free(series->by_second);
    series->by_second = NULL;
    series->second_count = 0;
    if (is_merged)
        series->merged = series->changes.count;
    else
        merge_changes(series);
}

double power_series_peak_w(struct power_series *series)
{
    power_series_merge(series);
    int64_t sum = 0;
    int64_t peak = 0;
    for (size_t i = 0; i < series->changes.count; i++) {
        sum += series->changes.items[i].microwatts;
        peak = MAX_OF(peak, sum);
    }
    return (double)peak / 1e6;
}

void power_series_destroy(struct power_series *series)
{
    free(series->changes.items);
    free(series->by_second);
    *series = (struct power_series){0};
}
