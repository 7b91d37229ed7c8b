#include "tests/host/workload.h"

#include "common/annotate.h"
#include "common/event.h"

#include <string.h>

const char *const fault_names[] = {"straggler", "throttle", "idle-gpu", "gap", "killed"};

enum { CORES = 64, SOCKETS = 2, CYCLE_RECORDS = 60, NOMINAL_KHZ = 2900000, STATE_STABLE = 3 };

struct activity {
    unsigned until; /* its end within the cycle */
    int phase, detail;
    double cpi, gflops, memory_gbs, io_mbs, mpi_percent, host_w, gpu_percent;
    double policy_khz; /* what an energy policy picks */
    double khz, celsius;
};

static const struct activity activities[] = {
    {40, PHASE_COMPUTE, PHASE_CPU_BOUND, 0.36, 900, 45, 0.02, 7, 560, 96, 2700000, NOMINAL_KHZ, 62},
    {57, PHASE_COMPUTE, PHASE_MEMORY_BOUND, 1.35, 160, 310, 0.02, 12, 610, 71, 2100000, NOMINAL_KHZ, 62},
    {CYCLE_RECORDS, PHASE_IO, 0, 0.85, 2, 9, 850, 20, 330, 3, 2000000, NOMINAL_KHZ, 62},
};

/* SplitMix64. */
uint64_t random_below(uint64_t *state, uint64_t bound)
{
    uint64_t bits = *state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return (bits ^ bits >> 31) % bound;
}

/* Triangular noise of at most this share of the value. */
static double vary(struct run *run, double value, double share)
{
    uint64_t bits = random_below(&run->random, UINT64_MAX);
    return value * (1 + share * ((double)((bits >> 32) + (uint32_t)bits) * 0x1p-32 - 1));
}

static double dice(struct run *run, unsigned sides)
{
    return (double)random_below(&run->random, sides);
}

/* Reals keep the six decimals that EAR prints, so that a job is the same as CSV and as a timeline. */
static void put(struct record *record, unsigned slot, double number)
{
    if (catalogue_at(slot)->type != TYPE_REAL)
        record_set(record, slot, (union value){.integer = (int64_t)number});
    else
        record_set(record, slot, (union value){.real = (double)(int64_t)(number * 1e6 + 0.5) / 1e6});
}

static bool has_fault(const struct run *run, enum fault fault)
{
    return run->workload->faulty[fault] == run->node;
}

static bool has_policy(const struct run *run)
{
    return strcmp(run->workload->policy, "monitoring") != 0;
}

static struct activity activity_at(const struct run *run, unsigned index)
{
    const struct workload *workload = run->workload;
    const struct activity *usual = activities;
    while (index % CYCLE_RECORDS >= usual->until)
        usual++;
    struct activity now = *usual;
    if (has_policy(run)) {
        double share = now.policy_khz / now.khz;
        now.khz = now.policy_khz;
        now.host_w *= 0.25 + 0.75 * share;
        now.cpi *= now.detail == PHASE_CPU_BOUND ? 0.96 : share / 0.97;
        now.gflops *= 0.97;
        now.celsius -= 4;
    }
    now.policy_khz = now.khz;
    if (!workload->plain) {
        /* No two nodes draw quite the same. */
        now.host_w *= 0.97 + 0.006 * (run->node * 7 % 11);
        now.celsius += run->node * 5 % 7 + now.host_w / 100 - 6;
    }
    if (has_fault(run, FAULT_THROTTLE) && index >= workload->records / 2) {
        now.khz = 1700000;
        now.celsius = 97;
        now.gflops *= 0.6;
        now.host_w *= workload->plain ? 1 : 0.8;
    }
    if (workload->faulty[FAULT_STRAGGLER] != 0 && !has_fault(run, FAULT_STRAGGLER)) {
        now.mpi_percent += 38;
        now.gflops *= 0.6;
    }
    return now;
}

static void put_counters(struct run *run, struct record *record, const struct activity *now)
{
    double seconds = run->workload->period_s;
    double cycles = vary(run, now->khz * 1000 * CORES * seconds, 0.01);
    double cpi = vary(run, now->cpi, 0.01);
    double gflops = vary(run, now->gflops, 0.01);
    double memory_gbs = vary(run, now->memory_gbs, 0.08);
    double instructions = cycles / cpi;
    double operations = gflops * 1e9 * seconds;
    for (unsigned slot = SLOT_SPOPS_SINGLE; slot <= SLOT_DPOPS_512; slot++)
        put(record, slot, 0);
    put(record, SLOT_CYCLES, cycles);
    put(record, SLOT_INSTRUCTIONS, instructions);
    put(record, SLOT_CPI, cpi);
    put(record, SLOT_GFLOPS, gflops);
    put(record, SLOT_GBS, memory_gbs);
    put(record, SLOT_TPI, memory_gbs * 1e9 * seconds / 64 / instructions * 100);
    put(record, SLOT_DRAM_POWER, vary(run, 18 + memory_gbs / 9, 0.01));
    put(record, SLOT_L1_MISSES, vary(run, instructions * 0.05, 0.01));
    put(record, SLOT_L2_MISSES, vary(run, instructions * 0.018, 0.01));
    put(record, SLOT_L3_MISSES, 0);
    put(record, SLOT_SPOPS_SINGLE, vary(run, operations * 1e-6, 0.3));
    put(record, SLOT_DPOPS_SINGLE, vary(run, operations * 0.02, 0.01));
    put(record, SLOT_DPOPS_256, operations * 0.98);
}

static double put_gpu(struct run *run, struct record *record, unsigned gpu, const struct activity *now)
{
    bool idle = has_fault(run, FAULT_IDLE_GPU) && gpu + 1 == run->workload->gpus;
    double percent = idle ? 0 : now->gpu_percent + dice(run, 3);
    put(record, SLOT_GPU_POWER + gpu, vary(run, idle ? 67 : 70 + 3.6 * percent, 0.01));
    put(record, SLOT_GPU_FREQ + gpu, idle ? 345000 : 1980000);
    put(record, SLOT_GPU_MEMFREQ + gpu, 1593000);
    put(record, SLOT_GPU_UTIL + gpu, percent);
    put(record, SLOT_GPU_MEMUTIL + gpu, percent * 0.75);
    record_set_number(record, SLOT_GPU_GFLOPS + gpu, (float)vary(run, 190 * percent, 0.01));
    put(record, SLOT_GPU_TEMPERATURE + gpu, idle ? 36 : 58 + dice(run, 2));
    put(record, SLOT_GPU_MEM_TEMPERATURE + gpu, 0);
    if (!run->workload->plain) {
        put(record, SLOT_DCGM_GR_ENGINE_ACTIVE + gpu, vary(run, percent, 0.01));
        put(record, SLOT_DCGM_SM_ACTIVE + gpu, vary(run, percent * 0.9, 0.02));
        put(record, SLOT_DCGM_SM_OCCUPANCY + gpu, vary(run, percent * 0.5, 0.02));
        put(record, SLOT_DCGM_FP64_ACTIVE + gpu, vary(run, percent * 0.55, 0.02));
        put(record, SLOT_DCGM_DRAM_ACTIVE + gpu, vary(run, percent * (0.3 + now->memory_gbs / 600), 0.02));
    }
    return record->values[SLOT_GPU_POWER + gpu].real;
}

/* What EAR 6 and the extension add. */
static void put_details(struct run *run, struct record *record)
{
    double mpi_percent = record->values[SLOT_PERC_MPI].real;
    put(record, SLOT_WINDOW, (double)(record->time_ms - run->previous_ms) / 1000);
    put(record, SLOT_CPU_UTIL, 100 * CORES - dice(run, 40));
    put(record, SLOT_MAX_MPI, mpi_percent * 1.2);
    put(record, SLOT_MIN_MPI, mpi_percent * 0.8);
    for (unsigned socket = 0; socket < SOCKETS; socket++) {
        put(record, SLOT_SOCKET_POWER + socket, record->values[SLOT_PCK_POWER].real * (0.51 - 0.02 * socket));
        put(record, SLOT_SOCKET_DRAM_POWER + socket, record->values[SLOT_DRAM_POWER].real / SOCKETS);
    }
}

static void make_loop(struct run *run, struct record *record, const struct activity *now)
{
    put_counters(run, record, now);
    put(record, SLOT_AVG_CPUFREQ, now->khz - 1000 * dice(run, 4));
    put(record, SLOT_AVG_IMCFREQ, vary(run, 1600000, 0.02));
    put(record, SLOT_DEF_FREQ, run->workload->plain ? 2400000 : now->policy_khz);
    put(record, SLOT_ITERATION_TIME, vary(run, 1, 0.02));
    put(record, SLOT_IO_MBS, vary(run, now->io_mbs, 0.2));
    put(record, SLOT_PERC_MPI, vary(run, now->mpi_percent, 0.1));
    put(record, SLOT_PCK_POWER, vary(run, now->host_w * 0.72, 0.01));
    put(record, SLOT_SOCKET_COUNT, SOCKETS);
    for (unsigned socket = 0; socket < SOCKETS; socket++)
        put(record, SLOT_TEMPERATURE + socket, now->celsius + dice(run, 2));
    double power_w = vary(run, now->host_w, 0.01);
    put(record, SLOT_GPU_COUNT, run->workload->gpus);
    for (unsigned gpu = 0; gpu < run->workload->gpus; gpu++)
        power_w += put_gpu(run, record, gpu, now);
    put(record, SLOT_DC_POWER, power_w);
    for (unsigned slot = SLOT_LOOP_ID; slot <= SLOT_LOOP_SIZE; slot++)
        put(record, slot, 1);
    if (!run->workload->plain)
        put_details(run, record);
}

static void send_event(const struct run *run, int64_t time_ms, int type, double value, record_sink *sink)
{
    struct record event;
    record_clear(&event);
    event.time_ms = time_ms;
    put(&event, SLOT_EVENT_TYPE, type);
    put(&event, SLOT_EVENT_VALUE, value);
    if (!run->workload->plain)
        sink(RECORD_EVENT, &event);
}

void run_start(struct run *run, const struct workload *workload, unsigned node, uint32_t step,
               int64_t start_ms)
{
    *run = (struct run){.workload = workload, .node = node, .start_ms = start_ms, .previous_ms = start_ms};
    uint64_t mixed = workload->seed << 44 ^ (uint64_t)step << 24 ^ node;
    run->random = random_below(&mixed, UINT64_MAX);
}

int64_t run_due_ms(struct run *run, unsigned index)
{
    double period_s = run->workload->period_s;
    double late_s = run->workload->plain ? dice(run, period_s < 3 ? 1 : 3) : dice(run, 1000) * period_s / 2e4;
    return run->start_ms + (int64_t)(((index + 1) * period_s + late_s) * 1000);
}

bool run_advance(struct run *run, unsigned index, int64_t time_ms, record_sink *sink)
{
    unsigned records = run->workload->records;
    if (has_fault(run, FAULT_KILLED) && index >= records * 3 / 4)
        return false;
    if (has_fault(run, FAULT_GAP) && index >= records / 3 && index < records / 2) {
        run->previous_ms = time_ms;
        return true;
    }
    struct activity now = activity_at(run, index);
    struct record *record = &run->last;
    record->time_ms = time_ms;
    make_loop(run, record, &now);
    sink(RECORD_LOOP, record);
    if (run->loops == 0)
        send_event(run, time_ms, EVENT_STATE, STATE_STABLE, sink);
    if (now.phase != run->phase)
        send_event(run, time_ms, EVENT_PHASE, now.phase, sink);

    double seconds = (double)(time_ms - run->previous_ms) / 1000;
    SLOTSET_EACH (slot, &record->present)
        run->sums[slot] += value_number(record->values[slot], catalogue_at(slot)->type);
    run->energy_j += record->values[SLOT_DC_POWER].real * seconds;
    run->phase_s[now.phase] += seconds;
    run->phase_s[now.detail] += seconds;
    run->phase = now.phase;
    run->previous_ms = time_ms;
    run->loops++;
    return true;
}

void run_finish(struct run *run, int64_t end_ms, record_sink *sink)
{
    for (int phase = PHASE_COMPUTE; phase <= PHASE_LAST; phase++)
        if (run->phase_s[phase] > 0)
            send_event(run, 0, EVENT_PHASE_TOTAL + phase, run->phase_s[phase] * 1e6, sink);
    if (has_policy(run)) {
        send_event(run, 0, EVENT_MEAN_ENERGY_SAVING, 7, sink);
        send_event(run, 0, EVENT_MEAN_POWER_SAVING, 10, sink);
        send_event(run, 0, EVENT_MEAN_TIME_PENALTY, 3, sink);
    }
    struct record application;
    record_clear(&application);
    SLOTSET_EACH (slot, &run->last.present) {
        const struct metric *metric = catalogue_at(slot);
        if (metric->records & IN_APPLICATION)
            put(&application, slot, run->sums[slot] / (metric->nature == NATURE_COUNT ? 1 : run->loops));
    }
    const struct {
        unsigned slot;
        const char *text;
    } texts[] = {{SLOT_USER, "user1"},
                 {SLOT_GROUP, "group1"},
                 {SLOT_ACCOUNT, "account1"},
                 {SLOT_JOB_NAME, run->workload->name},
                 {SLOT_POLICY, run->workload->policy}};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        record_set(&application, texts[i].slot, (union value){.text = texts[i].text});
    put(&application, SLOT_JOB_START, (double)run->start_ms / 1000);
    put(&application, SLOT_EARL_START, (double)run->start_ms / 1000);
    put(&application, SLOT_JOB_END, (double)(end_ms + 999) / 1000);
    put(&application, SLOT_EARL_END, (double)(end_ms + 999) / 1000);
    put(&application, SLOT_ITERATION_TIME, (double)(end_ms - run->start_ms) / 1000);
    put(&application, SLOT_EARL_ENABLED, 1);
    if (!run->workload->plain)
        put(&application, SLOT_WINDOW, (double)(end_ms - run->start_ms) / 1000);
    sink(RECORD_APPLICATION, &application);
}
