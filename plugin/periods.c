#include "plugin/periods.h"

#include <string.h>

static const struct {
    size_t offset;
    unsigned slot;
    bool is_energy;
} sensors[PERIOD_SENSORS] = {
    {offsetof(struct ear_period, node_j), SLOT_DC_POWER, true},
    {offsetof(struct ear_period, package_j), SLOT_PCK_POWER, true},
    {offsetof(struct ear_period, dram_j), SLOT_DRAM_POWER, true},
    {offsetof(struct ear_period, gpus_j), SLOT_EXTRA, true},
    {offsetof(struct ear_period, cpu_khz), SLOT_AVG_CPUFREQ, false},
    {offsetof(struct ear_period, celsius), SLOT_TEMPERATURE, false},
};

static const struct period *period_at(const struct periods *periods, uint64_t number)
{
    return &periods->items[number % PERIODS_KEPT];
}

static uint64_t oldest(const struct periods *periods)
{
    return periods->count - MIN_OF(periods->count, (uint64_t)PERIODS_KEPT);
}

bool periods_add(struct periods *periods, const struct ear_period *reported)
{
    if (reported->start_s <= 0 || reported->end_s <= reported->start_s || reported->end_s > UINT32_MAX ||
        (periods->count > 0 && period_at(periods, periods->count - 1)->end_s == reported->end_s))
        return false;
    struct period *period = &periods->items[periods->count++ % PERIODS_KEPT];
    period->start_s = (uint32_t)reported->start_s;
    period->end_s = (uint32_t)reported->end_s;
    for (size_t i = 0; i < PERIOD_SENSORS; i++) {
        uint64_t value;
        memcpy(&value, (const char *)reported + sensors[i].offset, sizeof value);
        period->sensors[i] = (uint32_t)MIN_OF(value, (uint64_t)INT32_MAX);
    }
    return true;
}

struct coverage coverage_from(const struct periods *periods, int64_t start_s)
{
    uint64_t first = periods->count;
    while (first > oldest(periods) && period_at(periods, first - 1)->end_s > start_s)
        first--;
    return (struct coverage){.next = first, .limit = UINT64_MAX, .until_s = start_s, .end_s = INT64_MAX};
}

struct coverage coverage_from_latest(const struct periods *periods)
{
    const struct period *latest = period_at(periods, periods->count - 1);
    struct coverage coverage = coverage_from(periods, latest->end_s);
    coverage.first = *latest;
    coverage.first_state = FIRST_WAITING;
    return coverage;
}

void coverage_start(struct coverage *coverage, int64_t start_s)
{
    if (coverage->first_state == FIRST_WAITING)
        coverage->first_state = FIRST_DUE;
    coverage->start_s = start_s;
}

void coverage_end(struct coverage *coverage, const struct periods *periods, int64_t end_s)
{
    coverage->end_s = end_s;
    /* Another thread may be about to report the period before the step's last. */
    coverage->limit = periods->count + 2;
}

bool coverage_has_ended(const struct coverage *coverage)
{
    return coverage->limit != UINT64_MAX;
}

static bool has_reached_end(const struct coverage *coverage)
{
    return coverage->until_s >= coverage->end_s || coverage->next >= coverage->limit;
}

bool coverage_is_complete(const struct coverage *coverage)
{
    return coverage->first_state == FIRST_TAKEN && has_reached_end(coverage);
}

static void start_sample(int64_t start_s, int64_t end_s, struct record *sample)
{
    record_clear(sample);
    sample->time_ms = end_s * 1000;
    record_set_number(sample, SLOT_WHOLE_NODE, 1);
    record_set_number(sample, SLOT_WINDOW, (double)(end_s - start_s));
}

/* EAR reports 0 for what it could not measure. */
static void add_sensors(const struct period *period, struct record *sample)
{
    double length_s = period->end_s - period->start_s;
    record_set_number(sample, SLOT_FROM_DAEMON, 1);
    record_set_number(sample, SLOT_DAEMON_PERIOD, length_s);
    for (size_t i = 0; i < PERIOD_SENSORS; i++)
        if (period->sensors[i] > 0)
            record_set_number(sample, sensors[i].slot,
                              period->sensors[i] / (sensors[i].is_energy ? length_s : 1));
}

static bool take_first(struct coverage *coverage, struct record *sample)
{
    int64_t start_s = MAX_OF((int64_t)coverage->first.start_s, coverage->start_s);
    int64_t end_s = MIN_OF((int64_t)coverage->first.end_s, coverage->end_s);
    coverage->first_state = FIRST_TAKEN;
    if (end_s <= start_s)
        return false;
    start_sample(start_s, end_s, sample);
    add_sensors(&coverage->first, sample);
    return true;
}

static void advance(struct coverage *coverage, int64_t until_s, struct record *sample)
{
    until_s = MIN_OF(until_s, coverage->end_s);
    start_sample(coverage->until_s, until_s, sample);
    coverage->until_s = until_s;
}

bool coverage_next(struct coverage *coverage, const struct periods *periods, struct record *sample)
{
    if (coverage->first_state == FIRST_DUE && take_first(coverage, sample))
        return true;
    coverage->next = MAX_OF(coverage->next, oldest(periods));
    while (coverage->next < periods->count && !has_reached_end(coverage)) {
        const struct period *period = period_at(periods, coverage->next);
        /* A sample reaches back to the one before it, so a hole needs an empty one. */
        if (period->start_s > coverage->until_s) {
            advance(coverage, period->start_s, sample);
            return true;
        }
        coverage->next++;
        if (period->end_s > coverage->until_s) {
            advance(coverage, period->end_s, sample);
            add_sensors(period, sample);
            return true;
        }
    }
    return false;
}
