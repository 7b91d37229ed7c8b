#include "replay/analysis/ledger/reading.h"

#include "common/vector.h"

#include <math.h>

/* A DC power that stays the same to the last bit for this many samples is no reading. */
enum { STUCK_SAMPLES = 5, SAME_RATIO_SAMPLES = 2, USUAL_RATIO_CHANGES = 2 };
/* A meter of whole joules gives a round power now and then, but not this often in a row. */
enum { CLAMPED_SAMPLES = 3 };

/* Sensors lag each other, so DC power is in doubt only well below the sum of the parts. */
static const double LEAST_DC_SHARE = 0.7;
/* No node draws this many times its packages' power, or this part of it. */
static const double DAEMON_LIMIT_FACTOR = 15;

/* The values of a record that matter here. The powers are 0 where absent, the others NaN. */
struct recorded {
    double dc_w, package_w, dram_w, sockets_w, job_w, cpu_util, other_jobs;
};

static inline double or_zero(double value)
{
    return value > 0 ? value : 0;
}

/* Whether a value has more than three decimals, as a measured one has, also after a database kept it as a
 * float. */
static bool has_long_fraction(double value)
{
    double rounded = round(value * 1000) / 1000;
    return (double)(float)value == value ? (float)rounded != (float)value : fabs(rounded - value) > 1e-7;
}

/* As the limits that people set for a node's power are. */
INLINED bool is_round(double power_w)
{
    return power_w == 10 * rint(power_w / 10);
}

/* A daemon whose meter has failed reports a limit of the node's tag, which says nothing of the power. */
INLINED void drop_daemon_limit(struct recorded *recorded)
{
    if (recorded->package_w > 0 && is_round(recorded->dc_w) &&
        (recorded->dc_w > DAEMON_LIMIT_FACTOR * recorded->package_w ||
         recorded->dc_w < recorded->package_w / DAEMON_LIMIT_FACTOR))
        recorded->dc_w = 0;
}

INLINED unsigned doubts_about_meter(const struct recorded *recorded, double gpus_w)
{
    if (recorded->package_w == 0)
        return 0;
    /* Without a usable meter EARL gives the sum of the parts, with or without DRAM and the GPUs. */
    double rest_w = recorded->dc_w - recorded->package_w;
    double tolerance_w = 2e-4 * recorded->dc_w;
    if (fabs(rest_w - gpus_w - recorded->dram_w) < tolerance_w || fabs(rest_w - gpus_w) < tolerance_w)
        return DOUBT_BIT(NO_METER);
    if (recorded->dc_w < LEAST_DC_SHARE * (recorded->package_w + gpus_w))
        return DOUBT_BIT(STUCK);
    /* EAR cuts DC power to the max_power of the node's tag. */
    if (is_round(recorded->dc_w) && has_long_fraction(recorded->package_w))
        return DOUBT_BIT(CLAMPED);
    return 0;
}

/* Sets what reading_in_short does. */
INLINED void interpret(struct reading *reading, const struct recorded *recorded, double gpus_w,
                       bool has_meter)
{
    reading->total_w = has_meter ? recorded->dc_w : recorded->package_w + recorded->dram_w + gpus_w;
    reading->rates[RATE_HOST] = reading->total_w - gpus_w;
    reading->rates[RATE_PACKAGE] = recorded->package_w;
    reading->rates[RATE_DRAM] = recorded->dram_w;
    reading->doubts = has_meter ? doubts_about_meter(recorded, gpus_w) : DOUBT_BIT(PARTS_ONLY);
    /* The package power is shared out and the sockets' is not. */
    double share = recorded->package_w / recorded->sockets_w;
    reading->share = !(share > 0 && share < 1 / WHOLE_SHARE) ? NAN : share < WHOLE_SHARE ? share : 1;
    reading->share_is_all = fabs(share - 1) < 1e-3;
    double cpu_share = (recorded->job_w - gpus_w) / reading->rates[RATE_HOST] * reading->share;
    reading->cpu_share = recorded->job_w > 0 && cpu_share > 0 && cpu_share < 1.5 ? cpu_share : NAN;
    reading->busy_cpus = recorded->cpu_util > 0 ? recorded->cpu_util / 100 : NAN;
    reading->other_jobs = recorded->other_jobs;
}

static struct slotset reading_slots(void)
{
    static const uint16_t firsts[] = {SLOT_DC_POWER,     SLOT_PCK_POWER,    SLOT_DRAM_POWER,
                                      SLOT_SOCKET_POWER, SLOT_DC_JOB_POWER, SLOT_CPU_UTIL,
                                      SLOT_GFLOPS,       SLOT_GPU_POWER,    SLOT_GPU_GFLOPS};
    struct slotset slots = {{0}};
    for (size_t i = 0; i < COUNT_OF(firsts); i++)
        slotset_add_metric(&slots, catalogue_at(firsts[i]));
    return slots;
}

void reading_add_slots(const struct lane *lane, struct slotset *slots)
{
    struct slotset own = reading_slots();
    slotset_intersect(&own, &lane->loops.nonzero);
    slotset_merge(slots, &own);
    if (slotset_has(&lane->loops.present, SLOT_OTHER_JOBS))
        slotset_add(slots, SLOT_OTHER_JOBS);
}

/* A column with 0 for what is absent. */
static const double *column_or_zeros(const struct lane *lane, const struct lane_block *block, unsigned slot)
{
    static const double zeros[SAMPLE_BLOCK_ROWS];
    return slotset_has(&lane->loops.nonzero, slot) ? block->values[slot] : zeros;
}

INLINED void add_column(double *sums, const double *values, size_t rows)
{
    size_t row = 0;
    for (; row + VECTOR_WIDTH <= rows; row += VECTOR_WIDTH)
        vector_store(sums + row,
                     vector_load(sums + row) + vector_max(vector_load(values + row), vector_of(0)));
    for (; row < rows; row++)
        sums[row] += or_zero(values[row]);
}

/* The sum of a metric over some sockets or GPUs. */
INLINED void sum_devices(double *sums, const struct lane *lane, const struct lane_block *block, unsigned slot,
                         unsigned devices)
{
    for (size_t row = 0; row < SAMPLE_BLOCK_ROWS; row += VECTOR_WIDTH)
        vector_store(sums + row, vector_of(0));
    for (; devices; devices &= devices - 1)
        if (slotset_has(&lane->loops.nonzero, slot + (unsigned)__builtin_ctz(devices)))
            add_column(sums, block->values[slot + (unsigned)__builtin_ctz(devices)], block->samples.rows);
}

VECTORISED void readings_of_block(struct readings *readings, const struct lane *lane,
                                  const struct lane_block *block, bool has_meter)
{
    double sockets_w[SAMPLE_BLOCK_ROWS];
    readings->gpus = lane->gpus.seen;
    sum_devices(sockets_w, lane, block, SLOT_SOCKET_POWER, (1U << WIDTH_SOCKET) - 1);
    sum_devices(readings->gpus_w, lane, block, SLOT_GPU_POWER, lane->gpus.seen);
    sum_devices(readings->rates[RATE_GPU_GFLOPS], lane, block, SLOT_GPU_GFLOPS, lane->gpus.granted);
    sum_devices(readings->rates[RATE_CPU_GFLOPS], lane, block, SLOT_GFLOPS, 1);
    for (unsigned rest = lane->gpus.seen; rest; rest &= rest - 1)
        sum_devices(readings->rates[RATE_GPU + __builtin_ctz(rest)], lane, block, SLOT_GPU_POWER,
                    rest & -rest);
    const double *dc_w = column_or_zeros(lane, block, SLOT_DC_POWER);
    const double *package_w = column_or_zeros(lane, block, SLOT_PCK_POWER);
    const double *dram_w = column_or_zeros(lane, block, SLOT_DRAM_POWER);
    const double *job_w = column_or_zeros(lane, block, SLOT_DC_JOB_POWER);
    const double *cpu_util = column_or_zeros(lane, block, SLOT_CPU_UTIL);
    const double *other_jobs =
        slotset_has(&lane->loops.present, SLOT_OTHER_JOBS) ? block->values[SLOT_OTHER_JOBS] : NULL;
    bool by_daemon = lane_is_whole_node(lane);
    for (size_t row = 0, rows = block->samples.rows; row < rows; row++) {
        struct recorded recorded = {or_zero(dc_w[row]),
                                    or_zero(package_w[row]),
                                    or_zero(dram_w[row]),
                                    sockets_w[row],
                                    or_zero(job_w[row]),
                                    or_zero(cpu_util[row]),
                                    other_jobs ? other_jobs[row] : NAN};
        if (by_daemon)
            drop_daemon_limit(&recorded);
        struct reading reading;
        interpret(&reading, &recorded, readings->gpus_w[row], has_meter);
        readings->rates[RATE_HOST][row] = reading.rates[RATE_HOST];
        readings->rates[RATE_PACKAGE][row] = reading.rates[RATE_PACKAGE];
        readings->rates[RATE_DRAM][row] = reading.rates[RATE_DRAM];
        readings->total_w[row] = reading.total_w;
        readings->share[row] = reading.share;
        readings->share_is_all[row] = reading.share_is_all;
        readings->cpu_share[row] = reading.cpu_share;
        readings->busy_cpus[row] = reading.busy_cpus;
        readings->other_jobs[row] = reading.other_jobs;
        readings->doubts[row] = reading.doubts;
    }
}

void reading_of_row(struct reading *reading, const struct readings *readings, size_t row)
{
    reading_in_short(reading, readings, row);
    for (unsigned rate = RATE_GPU_GFLOPS; rate < RATE_COUNT; rate++)
        reading->rates[rate] =
            rate < RATE_GPU || readings->gpus >> (rate - RATE_GPU) & 1 ? readings->rates[rate][row] : 0;
}

#define VALUE(slot) or_zero(*cleaned.block.values[slot])

void reading_of_application(struct reading *reading, const struct record *record,
                            const struct thresholds *thresholds, bool has_meter)
{
    struct slotset slots = reading_slots();
    struct true_record cleaned;
    true_values_of_record(record, thresholds, &slots, &cleaned);
    struct recorded recorded = {.dc_w = VALUE(SLOT_DC_POWER),
                                .package_w = VALUE(SLOT_PCK_POWER),
                                .dram_w = VALUE(SLOT_DRAM_POWER),
                                .job_w = VALUE(SLOT_DC_JOB_POWER),
                                .cpu_util = VALUE(SLOT_CPU_UTIL),
                                .other_jobs = record_number(record, SLOT_OTHER_JOBS)};
    for (unsigned socket = 0; socket < WIDTH_SOCKET; socket++)
        recorded.sockets_w += VALUE(SLOT_SOCKET_POWER + socket);
    *reading = (struct reading){.rates[RATE_CPU_GFLOPS] = VALUE(SLOT_GFLOPS)};
    double gpus_w = 0;
    for (unsigned gpu = 0; gpu < WIDTH_GPU; gpu++) {
        gpus_w += reading->rates[RATE_GPU + gpu] = VALUE(SLOT_GPU_POWER + gpu);
        reading->rates[RATE_GPU_GFLOPS] += VALUE(SLOT_GPU_GFLOPS + gpu);
    }
    interpret(reading, &recorded, gpus_w, has_meter || record_number(record, SLOT_DC_POWER) > 0);
}

void reading_of_daemon(struct reading *reading, const struct record *record,
                       const struct thresholds *thresholds)
{
    /* Up to 5.1 the daemon's values of a step without EARL stand in the ordinary columns. */
    if (!(record_number(record, SLOT_DAEMON_DC_POWER) > 0)) {
        reading_of_application(reading, record, thresholds, false);
        return;
    }
    struct slotset slots = {{0}};
    slotset_add(&slots, SLOT_DAEMON_DC_POWER);
    slotset_add(&slots, SLOT_DAEMON_PCK_POWER);
    slotset_add(&slots, SLOT_DAEMON_DRAM_POWER);
    struct true_record cleaned;
    true_values_of_record(record, thresholds, &slots, &cleaned);
    struct recorded recorded = {.dc_w = VALUE(SLOT_DAEMON_DC_POWER),
                                .package_w = VALUE(SLOT_DAEMON_PCK_POWER),
                                .dram_w = VALUE(SLOT_DAEMON_DRAM_POWER),
                                .other_jobs = NAN};
    drop_daemon_limit(&recorded);
    *reading = (struct reading){0};
    interpret(reading, &recorded, 0, true);
}

void reading_assume(struct reading *reading, double error)
{
    reading->doubts |= DOUBT_BIT(ASSUMED);
    reading->assumed_error = fmin(error, 1);
}

void reading_sum_up(struct reading *reading)
{
    reading->total_w = reading->rates[RATE_HOST];
    for (unsigned gpu = 0; gpu < WIDTH_GPU; gpu++)
        reading->total_w += reading->rates[RATE_GPU + gpu];
}

void reading_scale(struct reading *reading, double factor)
{
    for (unsigned rate = 0; rate < RATE_COUNT; rate++)
        if (rate != RATE_GPU_GFLOPS && rate != RATE_CPU_GFLOPS)
            reading->rates[rate] *= factor;
    reading->total_w *= factor;
}

/* When the meter fails EARL goes on with the parts times their last known ratio to DC power. */
static inline void watch_reading(struct meter_watch *watch, struct reading *reading)
{
    double node_w = reading->total_w;
    double parts_w =
        node_w - reading->rates[RATE_HOST] + reading->rates[RATE_PACKAGE] + reading->rates[RATE_DRAM];
    if (reading->doubts == DOUBT_BIT(CLAMPED)) {
        watch->same_round = node_w == watch->node_w ? watch->same_round + 1 : 1;
        watch->node_w = node_w;
        reading->doubts = watch->same_round < CLAMPED_SAMPLES ? 0 : reading->doubts;
        return;
    }
    if (reading->rates[RATE_PACKAGE] == 0 || reading->doubts)
        return;
    bool parts_moved = fabs(parts_w - watch->parts_w) > 1e-8 * parts_w;
    bool same_ratio = fabs(node_w * watch->parts_w - watch->node_w * parts_w) < 1e-10 * node_w * parts_w;
    watch->same_power = node_w != watch->node_w ? 0 : watch->same_power + parts_moved;
    watch->same_ratio = !same_ratio ? 0 : watch->same_ratio + parts_moved;
    watch->ratio_changes += !same_ratio && watch->node_w > 0 && watch->ratio_changes < USUAL_RATIO_CHANGES;
    watch->node_w = node_w;
    watch->parts_w = parts_w;
    if (watch->same_power >= STUCK_SAMPLES ||
        (watch->same_ratio >= SAME_RATIO_SAMPLES && watch->ratio_changes == USUAL_RATIO_CHANGES))
        reading->doubts |= DOUBT_BIT(STUCK);
}

void meter_watch_add(struct meter_watch *watch, struct readings *readings, uint64_t rows)
{
    struct meter_watch now = *watch;
    for (; rows; rows &= rows - 1) {
        size_t row = (size_t)__builtin_ctzll(rows);
        struct reading reading;
        reading_in_short(&reading, readings, row);
        watch_reading(&now, &reading);
        readings->doubts[row] = reading.doubts;
    }
    *watch = now;
}
