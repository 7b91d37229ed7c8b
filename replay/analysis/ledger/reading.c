#include "replay/analysis/ledger/reading.h"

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
static bool is_round(double power_w)
{
    return power_w == 10 * rint(power_w / 10);
}

/* A daemon whose meter has failed reports a limit of the node's tag, which says nothing of the power. */
static void drop_daemon_limit(struct recorded *recorded)
{
    if (recorded->package_w > 0 && is_round(recorded->dc_w) &&
        (recorded->dc_w > DAEMON_LIMIT_FACTOR * recorded->package_w ||
         recorded->dc_w < recorded->package_w / DAEMON_LIMIT_FACTOR))
        recorded->dc_w = 0;
}

static unsigned doubts_about_meter(const struct recorded *recorded, double gpus_w)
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

/* Completes a reading of which the rates from RATE_GPU_GFLOPS on are set. */
static void interpret(struct reading *reading, const struct recorded *recorded, bool has_meter)
{
    double gpus_w = 0;
    for (unsigned gpu = 0; gpu < WIDTH_GPU; gpu++)
        gpus_w += reading->rates[RATE_GPU + gpu];
    reading->total_w = has_meter ? recorded->dc_w : recorded->package_w + recorded->dram_w + gpus_w;
    reading->rates[RATE_HOST] = reading->total_w - gpus_w;
    reading->rates[RATE_PACKAGE] = recorded->package_w;
    reading->rates[RATE_DRAM] = recorded->dram_w;
    reading->doubts = has_meter ? doubts_about_meter(recorded, gpus_w) : DOUBT_BIT(PARTS_ONLY);
    /* The package power is shared out and the sockets' is not. */
    double share = recorded->package_w / recorded->sockets_w;
    reading->share = !(share > 0 && share < 1 / WHOLE_SHARE) ? NAN : share < WHOLE_SHARE ? share : 1;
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

static inline double row_value(const struct lane *lane, const struct lane_block *block, size_t row,
                               unsigned slot)
{
    return slotset_has(&lane->loops.nonzero, slot) ? or_zero(block->values[slot][row]) : 0;
}

void reading_of_row(struct reading *reading, const struct lane *lane, const struct lane_block *block,
                    size_t row, bool has_meter)
{
    struct recorded recorded = {.dc_w = row_value(lane, block, row, SLOT_DC_POWER),
                                .package_w = row_value(lane, block, row, SLOT_PCK_POWER),
                                .dram_w = row_value(lane, block, row, SLOT_DRAM_POWER),
                                .job_w = row_value(lane, block, row, SLOT_DC_JOB_POWER),
                                .cpu_util = row_value(lane, block, row, SLOT_CPU_UTIL),
                                .other_jobs = slotset_has(&lane->loops.present, SLOT_OTHER_JOBS)
                                                  ? block->values[SLOT_OTHER_JOBS][row]
                                                  : NAN};
    for (unsigned socket = 0; socket < WIDTH_SOCKET; socket++)
        recorded.sockets_w += row_value(lane, block, row, SLOT_SOCKET_POWER + socket);
    if (lane_is_whole_node(lane))
        drop_daemon_limit(&recorded);
    *reading = (struct reading){.rates[RATE_CPU_GFLOPS] = row_value(lane, block, row, SLOT_GFLOPS)};
    for (unsigned rest = lane->gpus.seen; rest; rest &= rest - 1) {
        unsigned gpu = (unsigned)__builtin_ctz(rest);
        reading->rates[RATE_GPU + gpu] = row_value(lane, block, row, SLOT_GPU_POWER + gpu);
        if (lane->gpus.granted >> gpu & 1)
            reading->rates[RATE_GPU_GFLOPS] += row_value(lane, block, row, SLOT_GPU_GFLOPS + gpu);
    }
    interpret(reading, &recorded, has_meter);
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
    for (unsigned gpu = 0; gpu < WIDTH_GPU; gpu++) {
        reading->rates[RATE_GPU + gpu] = VALUE(SLOT_GPU_POWER + gpu);
        reading->rates[RATE_GPU_GFLOPS] += VALUE(SLOT_GPU_GFLOPS + gpu);
    }
    interpret(reading, &recorded, has_meter || record_number(record, SLOT_DC_POWER) > 0);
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
    interpret(reading, &recorded, true);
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
void meter_watch_add(struct meter_watch *watch, struct reading *reading)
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
