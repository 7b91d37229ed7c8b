#include "replay/model/ear_columns.h"

#include "common/annotate.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* EAR 6's name and an older one, from COLUMN_JOB on. */
static const char *const names[][2] = {
    {"JOBID"},
    {"STEPID"},
    {"APPID"},
    {"NODENAME"},
    {"TIMESTAMP"},
    {"TIMESTAMP_MS"},
    {"ELAPSED"},
    {"ITERATIONS"},
    {"DATE"},
    {"JOB_START_DATE", "START_DATE"},
    {"JOB_END_DATE", "END_DATE"},
    {"DCGMI_EVENTS_COUNT"},
    {"EVENT_NAME"},
    {""},
    {""},
    {""},
};
_Static_assert(COUNT_OF(names) == COLUMN_END - COLUMN_JOB, "a name for each column that is no slot");

/*
 * Columns that follow one another both in the files and in the catalogue. EAR prints a run of socket or GPU
 * metrics device by device.
 */
struct column_run {
    unsigned kinds;
    uint16_t first, last;
    enum ear_release since, until;
    unsigned with, without; /* variants */
};

#define RUN(kinds_, first_, last_, since_, until_, ...)                                  \
    {                                                                                    \
        .kinds = IN_##kinds_, .first = (first_), .last = (last_), .since = EAR_##since_, \
        .until = EAR_##until_, __VA_ARGS__                                               \
    }
#define ONE(kinds_, column, since_, until_, ...) RUN(kinds_, column, column, since_, until_, __VA_ARGS__)
#define USUAL .with = 0
#define DCGM(metric) ONE(SIGNATURE, SLOT_DCGM_##metric, 5_0, 6, .with = VARIANT_DCGMI)
enum { IN_ROW = IN_SIGNATURE | IN_EVENT, IN_TIMED = IN_LOOP | IN_EVENT };

static const struct column_run runs[] = {
    ONE(SIGNATURE, COLUMN_DCGM_COUNT, 5_0, 6, .with = VARIANT_DCGMI),
    DCGM(GR_ENGINE_ACTIVE),
    DCGM(SM_ACTIVE),
    DCGM(SM_OCCUPANCY),
    DCGM(TENSOR_ACTIVE),
    DCGM(DRAM_ACTIVE),
    DCGM(FP64_ACTIVE),
    DCGM(FP32_ACTIVE),
    DCGM(FP16_ACTIVE),
    DCGM(PCIE_TX_BYTES),
    DCGM(PCIE_RX_BYTES),
    DCGM(NVLINK_TX_BYTES),
    DCGM(NVLINK_RX_BYTES),
    RUN(APPLICATION, SLOT_PHASE_COMPUTE, SLOT_PHASE_MIXED, 5_0, 6, .with = VARIANT_DCGMI),

    ONE(APPLICATION, COLUMN_NODE, 4_3, 5_1, USUAL),
    RUN(ROW, COLUMN_JOB, COLUMN_STEP, 4_3, 6, USUAL),
    ONE(ROW, COLUMN_APP, 5_0, 5_0, .without = VARIANT_PRINTED),
    ONE(ROW, COLUMN_APP, 5_1, 6, .without = VARIANT_NO_WORKFLOWS),
    RUN(APPLICATION, SLOT_USER, SLOT_GROUP, 4_3, 6, USUAL),
    ONE(APPLICATION, SLOT_ACCOUNT, 5_2, 6, USUAL),
    ONE(APPLICATION, SLOT_JOB_NAME, 4_3, 6, USUAL),
    ONE(APPLICATION, SLOT_ACCOUNT, 4_3, 5_1, USUAL),
    ONE(APPLICATION, SLOT_ENERGY_TAG, 4_3, 6, USUAL),
    RUN(APPLICATION, SLOT_JOB_START, SLOT_JOB_END, 5_2, 6, USUAL),
    RUN(APPLICATION, COLUMN_START_DATE, COLUMN_END_DATE, 5_2, 6, USUAL),
    RUN(APPLICATION, SLOT_EARL_START, SLOT_EARL_END, 5_2, 6, USUAL),
    ONE(APPLICATION, SLOT_POLICY, 4_3, 6, USUAL),
    ONE(APPLICATION, SLOT_POLICY_THRESHOLD, 4_3, 6, USUAL),
    RUN(APPLICATION, SLOT_EARL_START, SLOT_EARL_END, 5_0, 5_1, USUAL),
    RUN(APPLICATION, COLUMN_START_DATE, COLUMN_END_DATE, 5_0, 5_1, USUAL),
    RUN(APPLICATION, SLOT_PROCESSES, SLOT_LEARNING, 5_2, 6, USUAL),
    ONE(APPLICATION, COLUMN_NODE, 5_2, 6, USUAL),
    ONE(TIMED, COLUMN_NODE, 4_3, 6, USUAL),

    RUN(SIGNATURE, SLOT_AVG_CPUFREQ, SLOT_INSTRUCTIONS, 4_3, 6, USUAL),
    RUN(SIGNATURE, SLOT_STALLS_FETCH_DECODE, SLOT_STALLS_MEMORY, 6, 6, USUAL),
    ONE(SIGNATURE, SLOT_GFLOPS, 4_3, 6, USUAL),
    ONE(SIGNATURE, SLOT_CPU_UTIL, 5_2, 6, USUAL),
    RUN(SIGNATURE, SLOT_L1_MISSES, SLOT_L3_MISSES, 4_3, 6, .without = VARIANT_REDUCED),
    RUN(SIGNATURE, SLOT_LL_MISSES, SLOT_LL_HITRATE, 6, 6, .without = VARIANT_REDUCED),
    RUN(SIGNATURE, SLOT_SPOPS_SINGLE, SLOT_DPOPS_512, 4_3, 6, .without = VARIANT_REDUCED),
    ONE(SIGNATURE, SLOT_TEMPERATURE, 5_1, 5_2, .without = VARIANT_NO_WORKFLOWS),
    RUN(SIGNATURE, SLOT_TEMPERATURE, SLOT_SOCKET_DRAM_POWER, 6, 6, USUAL),
    RUN(SIGNATURE, SLOT_GPU_POWER, SLOT_GPU_MEMUTIL, 4_3, 4_3, .without = VARIANT_NO_GPUS),
    RUN(SIGNATURE, SLOT_GPU_POWER, SLOT_GPU_GFLOPS, 5_0, 5_0, .without = VARIANT_NO_GPUS),
    RUN(SIGNATURE, SLOT_GPU_POWER, SLOT_GPU_MEM_TEMPERATURE, 5_1, 6,
        .without = VARIANT_NO_GPUS | VARIANT_NO_WORKFLOWS),
    RUN(SIGNATURE, SLOT_GPU_POWER, SLOT_GPU_MEMUTIL, 5_2, 5_2, .with = VARIANT_NO_WORKFLOWS,
        .without = VARIANT_NO_GPUS),

    RUN(APPLICATION, SLOT_DAEMON_DC_POWER, SLOT_DAEMON_DEF_FREQ, 5_2, 6, USUAL),
    RUN(LOOP, SLOT_LOOP_ID, SLOT_LOOP_SIZE, 4_3, 6, USUAL),
    ONE(TIMED, COLUMN_TIME, 4_3, 6, USUAL),
    ONE(LOOP, COLUMN_ELAPSED, 4_3, 6, .without = VARIANT_PRINTED),
    ONE(LOOP, COLUMN_DATE, 4_3, 6, .without = VARIANT_PRINTED),
    RUN(EVENT, SLOT_EVENT_TYPE, SLOT_EVENT_VALUE, 4_3, 6, USUAL),
    ONE(EVENT, COLUMN_EVENT_NAME, 4_3, 6, USUAL),
};

void ear_columns_list(struct ear_columns *columns, enum record_kind kind, enum ear_release release,
                      unsigned variant)
{
    columns->count = 0;
    for (const struct column_run *run = runs; run < runs + COUNT_OF(runs); run++) {
        if (!(run->kinds >> kind & 1) || release < run->since || release > run->until ||
            (run->with & ~variant) || (run->without & variant))
            continue;
        unsigned width = run->first < SLOT_COUNT ? catalogue_at(run->first)->width : 1;
        for (unsigned device = 0; device < width; device++)
            for (unsigned column = run->first; column <= run->last; column += width)
                columns->items[columns->count++] = (uint16_t)(column + device);
    }
}

const char *ear_column_name(unsigned column, enum record_kind kind, const struct extras *extras,
                            char name[COLUMN_NAME_BYTES])
{
    return column < SLOT_COUNT ? extras_column(extras, column, kind, name) : names[column - COLUMN_JOB][0];
}

bool ear_device_name_matches(const char *pattern, const char *name, unsigned *device)
{
    size_t before = strcspn(pattern, "#");
    if (pattern[before] != '#' || strncasecmp(pattern, name, before) != 0 ||
        !isdigit((unsigned char)name[before]))
        return false;
    char *rest;
    unsigned long number = strtoul(name + before, &rest, 10);
    *device = (unsigned)MIN_OF(number, (unsigned long)UINT16_MAX);
    return strcasecmp(pattern + before + 1, rest) == 0;
}

int ear_device_column_find(const char *name, unsigned *device)
{
    for (unsigned slot = 0; slot < SLOT_EXTRA; slot += catalogue_at(slot)->width)
        if (ear_device_name_matches(catalogue_at(slot)->column, name, device))
            return (int)slot;
    return -1;
}

int ear_column_find(const char *name)
{
    if (*name == '\0')
        return COLUMN_UNUSED;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(names[i][0], name) == 0 || (names[i][1] && strcasecmp(names[i][1], name) == 0))
            return (int)(COLUMN_JOB + i);
    int slot = catalogue_find_column(name);
    if (slot >= 0)
        return slot;
    unsigned device;
    slot = ear_device_column_find(name, &device);
    if (slot < 0 || device < catalogue_at((unsigned)slot)->width)
        return -1;
    return catalogue_at((unsigned)slot)->scope == SCOPE_GPU ? COLUMN_SURPLUS_GPU : COLUMN_SURPLUS_SOCKET;
}

double ear_memory_traffic_gb(const struct record *application)
{
    /* EAR's TPI is bytes per instruction, and its GB are of 2^30 bytes. */
    return record_number(application, SLOT_TPI) * record_number(application, SLOT_INSTRUCTIONS) / 0x1p30;
}
