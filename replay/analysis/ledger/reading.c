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

/* The values that matter here, of some records side by side. The powers are 0 where absent, the others NaN.
 */
struct recorded {
    vector_real dc_w, package_w, dram_w, sockets_w, gpus_w, job_w, cpu_util, other_jobs;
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
INLINED vector_mask is_round(vector_real power_w)
{
    return power_w == 10 * vector_rint(power_w / 10);
}

/* A daemon whose meter has failed reports a limit of the node's tag, which says nothing of the power. */
INLINED void drop_daemon_limit(struct recorded *recorded)
{
    vector_mask is_limit = (recorded->package_w > 0) & is_round(recorded->dc_w) &
                           ((recorded->dc_w > DAEMON_LIMIT_FACTOR * recorded->package_w) |
                            (recorded->dc_w < recorded->package_w / DAEMON_LIMIT_FACTOR));
    recorded->dc_w = vector_where(~is_limit, recorded->dc_w);
}

INLINED vector_mask doubts_about_meter(const struct recorded *recorded)
{
    /* Without a usable meter EARL gives the sum of the parts, with or without DRAM and the GPUs. */
    vector_real rest_w = recorded->dc_w - recorded->package_w - recorded->gpus_w;
    vector_real tolerance_w = 2e-4 * recorded->dc_w;
    vector_mask is_sum =
        (vector_sizes(rest_w - recorded->dram_w) < tolerance_w) | (vector_sizes(rest_w) < tolerance_w);
    vector_mask is_low = recorded->dc_w < LEAST_DC_SHARE * (recorded->package_w + recorded->gpus_w);
    /* EAR cuts DC power to the max_power of the node's tag. */
    vector_mask is_cut = is_round(recorded->dc_w);
    vector_mask doubts = {0};
    if (!vector_any((recorded->package_w != 0) & (is_sum | is_low | is_cut)))
        return doubts;
    for (int i = 0; i < VECTOR_WIDTH; i++)
        doubts[i] = recorded->package_w[i] == 0                              ? 0
                    : is_sum[i]                                              ? DOUBT_BIT(NO_METER)
                    : is_low[i]                                              ? DOUBT_BIT(STUCK)
                    : is_cut[i] && has_long_fraction(recorded->package_w[i]) ? DOUBT_BIT(CLAMPED)
                                                                             : 0;
    return doubts;
}

/* Sets what reading_in_short takes, for a vector of rows. */
INLINED void interpret(struct readings *readings, size_t row, const struct recorded *recorded, bool has_meter)
{
    const vector_real unknown = vector_of(NAN);
    vector_real total_w =
        has_meter ? recorded->dc_w : recorded->package_w + recorded->dram_w + recorded->gpus_w;
    vector_real host_w = total_w - recorded->gpus_w;
    vector_store(readings->total_w + row, total_w);
    vector_store(readings->rates[RATE_HOST] + row, host_w);
    vector_store(readings->rates[RATE_PACKAGE] + row, recorded->package_w);
    vector_store(readings->rates[RATE_DRAM] + row, recorded->dram_w);
    vector_store_naturals(readings->doubts + row, has_meter ? (vector_natural)doubts_about_meter(recorded)
                                                            : vector_natural_of(DOUBT_BIT(PARTS_ONLY)));
    /* The package power is shared out and the sockets' is not. */
    vector_real ratio = recorded->package_w / recorded->sockets_w;
    vector_real share = vector_choose((ratio > 0) & (ratio < 1 / WHOLE_SHARE),
                                      vector_choose(ratio < WHOLE_SHARE, ratio, vector_of(1)), unknown);
    vector_store(readings->share + row, share);
    vector_store_naturals(readings->share_is_all + row, (vector_natural)(vector_sizes(ratio - 1) < 1e-3));
    vector_real cpu_share = (recorded->job_w - recorded->gpus_w) / host_w * share;
    vector_store(
        readings->cpu_share + row,
        vector_choose((recorded->job_w > 0) & (cpu_share > 0) & (cpu_share < 1.5), cpu_share, unknown));
    vector_store(readings->busy_cpus + row,
                 vector_choose(recorded->cpu_util > 0, recorded->cpu_util / 100, unknown));
    vector_store(readings->other_jobs + row, recorded->other_jobs);
}

/* The same for one record, whose values are the first of each vector. */
static void interpret_record(struct reading *reading, const struct recorded *recorded, bool has_meter)
{
    struct readings readings;
    interpret(&readings, 0, recorded, has_meter);
    reading_in_short(reading, &readings, 0);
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

/* The sum of a metric over some sockets or GPUs. */
INLINED void sum_devices(double *sums, const struct lane *lane, const struct lane_block *block, unsigned slot,
                         unsigned devices)
{
    const double *columns[WIDTH_GPU];
    size_t count = 0;
    for (; devices; devices &= devices - 1)
        if (slotset_has(&lane->loops.nonzero, slot + (unsigned)__builtin_ctz(devices)))
            columns[count++] = block->values[slot + (unsigned)__builtin_ctz(devices)];
    vector_sum_known(columns, count, block->samples.rows, sums);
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
    for (size_t row = 0, rows = block->samples.rows; row < rows; row += VECTOR_WIDTH) {
        struct recorded recorded = {.dc_w = vector_known(dc_w + row),
                                    .package_w = vector_known(package_w + row),
                                    .dram_w = vector_known(dram_w + row),
                                    .sockets_w = vector_load(sockets_w + row),
                                    .gpus_w = vector_load(readings->gpus_w + row),
                                    .job_w = vector_known(job_w + row),
                                    .cpu_util = vector_known(cpu_util + row),
                                    .other_jobs =
                                        other_jobs ? vector_load(other_jobs + row) : vector_of(NAN)};
        if (by_daemon)
            drop_daemon_limit(&recorded);
        interpret(readings, row, &recorded, has_meter);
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
    struct recorded recorded = {.dc_w = {VALUE(SLOT_DC_POWER)},
                                .package_w = {VALUE(SLOT_PCK_POWER)},
                                .dram_w = {VALUE(SLOT_DRAM_POWER)},
                                .job_w = {VALUE(SLOT_DC_JOB_POWER)},
                                .cpu_util = {VALUE(SLOT_CPU_UTIL)},
                                .other_jobs = {record_number(record, SLOT_OTHER_JOBS)}};
    for (unsigned socket = 0; socket < WIDTH_SOCKET; socket++)
        recorded.sockets_w[0] += VALUE(SLOT_SOCKET_POWER + socket);
    *reading = (struct reading){.rates[RATE_CPU_GFLOPS] = VALUE(SLOT_GFLOPS)};
    for (unsigned gpu = 0; gpu < WIDTH_GPU; gpu++) {
        recorded.gpus_w[0] += reading->rates[RATE_GPU + gpu] = VALUE(SLOT_GPU_POWER + gpu);
        reading->rates[RATE_GPU_GFLOPS] += VALUE(SLOT_GPU_GFLOPS + gpu);
    }
    interpret_record(reading, &recorded, has_meter || record_number(record, SLOT_DC_POWER) > 0);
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
    struct recorded recorded = {.dc_w = {VALUE(SLOT_DAEMON_DC_POWER)},
                                .package_w = {VALUE(SLOT_DAEMON_PCK_POWER)},
                                .dram_w = {VALUE(SLOT_DAEMON_DRAM_POWER)},
                                .other_jobs = {NAN}};
    drop_daemon_limit(&recorded);
    *reading = (struct reading){0};
    interpret_record(reading, &recorded, true);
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
    bool same_ratio = fabs(node_w * watch->parts_w - watch->node_w * parts_w) < 1e-10 * node_w * parts_w;
    if (__builtin_expect(same_ratio || node_w == watch->node_w, 0)) {
        bool parts_moved = fabs(parts_w - watch->parts_w) > 1e-8 * parts_w;
        watch->same_power = node_w != watch->node_w ? 0 : watch->same_power + parts_moved;
        watch->same_ratio = !same_ratio ? 0 : watch->same_ratio + parts_moved;
    } else {
        watch->same_power = watch->same_ratio = 0;
    }
    if (watch->ratio_changes < USUAL_RATIO_CHANGES)
        watch->ratio_changes += !same_ratio && watch->node_w > 0;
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
