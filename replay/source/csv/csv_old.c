#include "replay/source/csv/csv_old.h"

#include "common/annotate.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#define BANDWIDTH_TOLERANCE 0.01

/* A name that is not `telling` could as well be of another program's table, or a user's addition. */
static const struct {
    const char *name;
    uint16_t id;
    bool telling;
} old_names[] = {
    {"JID", COLUMN_JOB, true},
    {"AVG.FREQ", SLOT_AVG_CPUFREQ, true},
    {"AVG.CPUFREQ", SLOT_AVG_CPUFREQ, true},
    {"AVG.IMCFREQ", SLOT_AVG_IMCFREQ, true},
    {"AVG.IMC.FREQ", SLOT_AVG_IMCFREQ, true},
    {"DEF.FREQ", SLOT_DEF_FREQ, true},
    {"P.MPI", SLOT_PERC_MPI, true},
    {"DC-NODE-POWER", SLOT_DC_POWER, true},
    {"DRAM-POWER", SLOT_DRAM_POWER, true},
    {"PCK-POWER", SLOT_PCK_POWER, true},
    {"JOB_ID", COLUMN_JOB, false},
    {"STEP_ID", COLUMN_STEP, false},
    {"NODE_ID", COLUMN_NODE, false},
    {"USER_ID", SLOT_USER, false},
    {"USERNAME", SLOT_USER, false},
    {"GROUP_ID", SLOT_GROUP, false},
    {"APP_ID", SLOT_JOB_NAME, false},
    {"APPNAME", SLOT_JOB_NAME, false},
    {"TIME", SLOT_ITERATION_TIME, false},
    {"GBS", SLOT_GBS, false},
    {"SP_SINGLE", SLOT_SPOPS_SINGLE, false},
    {"SP_128", SLOT_SPOPS_128, false},
    {"SP_256", SLOT_SPOPS_256, false},
    {"SP_512", SLOT_SPOPS_512, false},
    {"DP_SINGLE", SLOT_DPOPS_SINGLE, false},
    {"DP_128", SLOT_DPOPS_128, false},
    {"DP_512", SLOT_DPOPS_512, false},
    {"FIRST_EVENT", SLOT_LOOP_ID, false},
    {"LEVEL", SLOT_LOOP_LEVEL, false},
    {"SIZE", SLOT_LOOP_SIZE, false},
};

static const struct {
    const char *name; /* `#` is the GPU's number */
    uint16_t slot;
} old_gpu_names[] = {
    {"GPU#_POWER", SLOT_GPU_POWER},  {"GPOWER#", SLOT_GPU_POWER},         {"GPU#_FREQ", SLOT_GPU_FREQ},
    {"GFREQ#", SLOT_GPU_FREQ},       {"GPU#_MEM_FREQ", SLOT_GPU_MEMFREQ}, {"GMEMFREQ#", SLOT_GPU_MEMFREQ},
    {"GPU#_UTIL", SLOT_GPU_UTIL},    {"GUTIL#", SLOT_GPU_UTIL},           {"GPU#_MEM_UTIL", SLOT_GPU_MEMUTIL},
    {"GMEMUTIL#", SLOT_GPU_MEMUTIL}, {"GPU#_MEM_UTI", SLOT_GPU_MEMUTIL},
};

static bool has_column(const struct csv_layout *layout, unsigned id)
{
    for (size_t i = 0; i < layout->count; i++)
        if (layout->columns[i].id == id)
            return true;
    return false;
}

/* People retype DC-NODE-POWER with spaces or underscores, which counts once the header is known to be old. */
static bool is_same_name(const char *name, const char *old_name, bool loosely)
{
    for (; *name && *old_name; name++, old_name++)
        if (toupper((unsigned char)*name) != *old_name &&
            !(loosely && *name == '_' && strchr("-.", *old_name)))
            return false;
    return *name == *old_name;
}

static void identify_names(struct csv_layout *layout, bool known_old)
{
    for (size_t row = 0; row < COUNT_OF(old_names); row++) {
        if (!(old_names[row].telling || known_old) || has_column(layout, old_names[row].id))
            continue;
        for (struct csv_column *column = layout->columns; column < layout->columns + layout->count;
             column++) {
            char plain[COLUMN_NAME_BYTES];
            if (is_same_name(csv_plain_name(column->name, plain), old_names[row].name, known_old)) {
                column->id = old_names[row].id;
                layout->old = true;
            }
        }
    }
}

/* Like ear_device_column_find, for the names of GPU columns that lack a unit. */
static int find_old_gpu_column(const char *name, unsigned *gpu)
{
    for (size_t row = 0; row < COUNT_OF(old_gpu_names); row++)
        if (ear_device_name_matches(old_gpu_names[row].name, name, gpu))
            return old_gpu_names[row].slot;
    return -1;
}

/* The first slot of a GPU metric under a name of any release, or -1. */
static int find_gpu_column(const struct csv_column *column, unsigned *gpu)
{
    char plain[COLUMN_NAME_BYTES];
    int slot = ear_device_column_find(csv_plain_name(column->name, plain), gpu);
    if (slot < 0)
        return find_old_gpu_column(plain, gpu);
    return catalogue_at((unsigned)slot)->scope == SCOPE_GPU ? slot : -1;
}

/* Up to 4.1, applications count their GPUs from 1. They have neither an APPID nor a start. */
static bool counts_from_one(const struct csv_layout *layout)
{
    if (!has_column(layout, SLOT_JOB_NAME) || has_column(layout, COLUMN_APP) ||
        has_column(layout, SLOT_EARL_START) || has_column(layout, SLOT_JOB_START))
        return false;
    unsigned lowest = UINT_MAX;
    for (size_t i = 0; i < layout->count; i++) {
        unsigned gpu;
        if (find_gpu_column(&layout->columns[i], &gpu) >= 0)
            lowest = MIN_OF(lowest, gpu);
    }
    return lowest == 1;
}

static void identify_gpus(struct csv_layout *layout)
{
    bool from_one = counts_from_one(layout);
    for (struct csv_column *column = layout->columns; column < layout->columns + layout->count; column++) {
        unsigned gpu;
        int slot = from_one || column->id == COLUMN_UNUSED ? find_gpu_column(column, &gpu) : -1;
        if (slot < 0)
            continue;
        gpu -= from_one;
        if (gpu >= WIDTH_GPU)
            column->id = COLUMN_SURPLUS_GPU;
        else if (from_one || !has_column(layout, (unsigned)slot + gpu))
            column->id = (uint16_t)((unsigned)slot + gpu);
    }
    layout->old |= from_one;
}

void csv_old_identify(struct csv_layout *layout)
{
    identify_names(layout, false);
    if (layout->old)
        identify_names(layout, true);
    identify_gpus(layout);
}

bool csv_old_reorder_rates(const struct csv_layout *layout, struct record *record)
{
    int first = layout->at[SLOT_IO_MBS];
    if (first < 0 || layout->at[SLOT_PERC_MPI] != first + 1 || layout->at[SLOT_GBS] != first + 2)
        return false;
    double gbs = record_number(record, SLOT_IO_MBS);
    double io_mbs = record_number(record, SLOT_PERC_MPI);
    double perc_mpi = record_number(record, SLOT_GBS);
    double expected_gbs = ear_memory_traffic_gb(record) / record_number(record, SLOT_ITERATION_TIME);
    if (!(fabs(gbs / expected_gbs - 1) < BANDWIDTH_TOLERANCE) ||
        fabs(perc_mpi - expected_gbs) <= fabs(gbs - expected_gbs))
        return false;
    record_set_number(record, SLOT_GBS, gbs);
    record_set_number(record, SLOT_IO_MBS, io_mbs);
    record_set_number(record, SLOT_PERC_MPI, perc_mpi);
    return true;
}
