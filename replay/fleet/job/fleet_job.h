/* One job step of a fleet: the little that is kept of its summary row. */
#ifndef EARVIZ_FLEET_JOB_H
#define EARVIZ_FLEET_JOB_H

#include "replay/analysis/ledger/energy.h"
#include "replay/model/job/access_sizes.h"

/* A name for programs, and its words for people. */
struct term {
    const char *code, *text;
};

/* Why a job is left out. Where several reasons apply, the first is given. */
enum omission {
    OMITTED_NOT,
    OMITTED_REPEAT,
    OMITTED_PERIOD,
    OMITTED_USER,
    OMITTED_NAME,
    OMITTED_SIZE,
    OMITTED_SHORT,
    OMITTED_UNMEASURED,
    OMITTED_ENCLOSING,
    OMITTED_IMPLAUSIBLE,
    OMITTED_LACKING,
    OMISSION_COUNT
};

/* Whether a job is one that the user asked for: it passed the filters, and is no repeat of another. */
static inline bool is_selected(enum omission omission)
{
    return omission == OMITTED_NOT || omission > OMITTED_SIZE;
}

/* What jobs are ranked by. One whose GPUs count no operations can only be judged by how busy they were. */
enum efficiency_measure {
    MEASURE_FLOPS,
    MEASURE_GPU_USE,
    MEASURE_IO,
    MEASURE_NONE,
    MEASURE_COUNT = MEASURE_NONE
};

/* What a job's energy includes. */
enum energy_basis { ENERGY_OF_NODE, ENERGY_OF_PARTS, ENERGY_WITHOUT_CPUS, ENERGY_BASIS_COUNT };

enum power_part { PART_PACKAGE, PART_DRAM, PART_GPU, PART_REST, PART_COUNT };

enum { QUALITY_COUNT = QUALITY_LOWER_BOUND + 1 };

/* Numbers are NaN where unknown. Equal texts are the same pointer, and are printable. */
struct fleet_job {
    uint64_t id;
    uint32_t step;
    size_t read_order;
    double array_job, array_task, start_s, end_s, nodes;
    const char *user, *account, *name, *policy;
    double *values; /* one for each feature of the set */
    enum omission omission;

    const char *implausible; /* a key whose value cannot be true, or NULL */
    const char *flaw;        /* the same in words, such as "package power over 6.00 kW" */

    double energy_j, part_energy_j[PART_COUNT];
    double host_power_w; /* of a node without its GPUs */
    enum energy_quality quality;
    enum energy_quality sharing; /* a share, a shared node, or else QUALITY_MEASURED */
    enum energy_basis basis;
    bool states_quality; /* else an older release wrote the row, and a batch step's holds the other steps */

    bool does_work[MEASURE_COUNT]; /* enough of the kind for the measure to mean something */
    double efficiencies[MEASURE_COUNT];

    /* Set only in a fleet that is ranked by I/O. */
    double log_start_s, io_time_s;
    float *access_shares; /* ACCESS_BINS shares of its reads and of its writes, NaN without any; or NULL */
};

#endif
