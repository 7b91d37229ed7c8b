#include "plugin/grant.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_CPUS = 8192, MOST_DEVICES = 32, MASK_BITS = 64, UNKNOWN = -1 };

static void set_known(struct record *context, unsigned slot, long value)
{
    if (value >= 0)
        record_set(context, slot, (union value){.natural = (uint64_t)value});
}

/* Reads a whole number of up to nine digits and moves past it. UNKNOWN if there is none. */
static long take_number(const char **text)
{
    size_t digits = strspn(*text, "0123456789");
    long number = digits > 0 && digits <= 9 ? strtol(*text, NULL, 10) : UNKNOWN;
    *text += digits;
    return number;
}

static bool take_text(const char **text, const char *expected)
{
    bool found = strncmp(*text, expected, strlen(expected)) == 0;
    *text += found ? strlen(expected) : 0;
    return found;
}

static long variable_number(const char *name)
{
    const char *text = getenv(name);
    long number = text ? take_number(&text) : UNKNOWN;
    return text && *text == '\0' ? number : UNKNOWN;
}

static bool variable_is(const char *name, const char *value)
{
    const char *text = getenv(name);
    return text && value && strcmp(text, value) == 0;
}

/* A list such as "0,2". One that has anything else, such as UUIDs, leaves the slot absent. */
static void set_mask(struct record *context, unsigned slot, const char *list)
{
    uint64_t mask = 0;
    while (*list) {
        long bit = take_number(&list);
        if (bit < 0 || bit >= MASK_BITS || (*list && !take_text(&list, ",")))
            return;
        mask |= UINT64_C(1) << bit;
    }
    record_set(context, slot, (union value){.natural = mask});
}

/* A list such as "72(x2),36" has a count for each node. Without the node's index, all must be the same. */
static long cpus_of_node(const char *list, long index)
{
    long first = UNKNOWN;
    for (long passed = 0; list && *list;) {
        long cpus = take_number(&list);
        long nodes = 1;
        if (take_text(&list, "(x") && ((nodes = take_number(&list)) < 0 || !take_text(&list, ")")))
            return UNKNOWN;
        if (cpus < 0 || (*list && !take_text(&list, ",")) || (index < 0 && passed > 0 && cpus != first))
            return UNKNOWN;
        first = cpus;
        passed += nodes;
        if (index >= 0 && index < passed)
            return cpus;
    }
    return index < 0 ? first : UNKNOWN;
}

/* erun sets a step id of its own, so only the node list shows that srun started this process. */
static bool is_slurm_step(void)
{
    return getenv("SLURM_STEP_NODELIST") != NULL;
}

/* The node's place among the job's nodes. In a step, SLURM_NODEID counts among the step's. */
static long slurm_node_index(void)
{
    if (variable_number("SLURM_JOB_NUM_NODES") == 1)
        return 0;
    bool counts_in_job = !is_slurm_step() || variable_is("SLURM_STEP_NODELIST", getenv("SLURM_JOB_NODELIST"));
    return counts_in_job ? variable_number("SLURM_NODEID") : UNKNOWN;
}

static void read_slurm(struct record *context)
{
    long index = slurm_node_index();
    set_known(context, SLOT_JOB_CPUS, cpus_of_node(getenv("SLURM_JOB_CPUS_PER_NODE"), index));
    set_known(context, SLOT_STEP_CPUS, variable_number("SLURM_CPUS_ON_NODE"));
    /* Steps inherit the batch script's SLURM_JOB_GPUS, which names the first node's GPUs alone. */
    const char *job_gpus = getenv("SLURM_JOB_GPUS");
    if (job_gpus && index == 0)
        set_mask(context, SLOT_JOB_GPU_MASK, job_gpus);
    const char *step_gpus = getenv("SLURM_STEP_GPUS");
    step_gpus = step_gpus || is_slurm_step() ? step_gpus : job_gpus;
    /* Without Slurm's own variables, the job id was set by erun or by hand and nothing is known. */
    if (step_gpus || getenv("SLURMD_NODENAME"))
        set_mask(context, SLOT_STEP_GPU_MASK, step_gpus ? step_gpus : "");
}

static void read_pbs(struct record *context)
{
    long cpus = variable_number("NCPUS");
    set_known(context, SLOT_JOB_CPUS, cpus >= 0 ? cpus : variable_number("PBS_NUM_PPN"));
    const char *gpus = getenv("CUDA_VISIBLE_DEVICES");
    if (gpus)
        set_mask(context, SLOT_JOB_GPU_MASK, gpus);
}

static void read_cpus(struct record *context)
{
    cpu_set_t allowed[MOST_CPUS / CPU_SETSIZE];
    set_known(context, SLOT_NODE_CPUS, sysconf(_SC_NPROCESSORS_ONLN));
    if (sched_getaffinity(0, sizeof allowed, allowed) == 0)
        set_known(context, SLOT_PROCESS_CPUS, CPU_COUNT_S(sizeof allowed, allowed));
}

static void judge_exclusive(struct record *context)
{
    if (variable_is("SLURM_JOB_EXCLUSIVE", "NODE"))
        set_known(context, SLOT_EXCLUSIVE, true);
    else if (variable_is("SLURM_JOB_OVERSUBSCRIBE", "YES"))
        set_known(context, SLOT_EXCLUSIVE, false);
    else if (record_has(context, SLOT_JOB_CPUS) && record_has(context, SLOT_NODE_CPUS))
        set_known(context, SLOT_EXCLUSIVE,
                  context->values[SLOT_JOB_CPUS].natural >= context->values[SLOT_NODE_CPUS].natural);
}

/* access obeys device cgroups as open does, but open would wake the GPU, which can take seconds. */
static void read_devices(struct record *context)
{
    unsigned present = 0;
    unsigned visible = 0;
    for (unsigned device = 0; device < MOST_DEVICES; device++) {
        char path[32];
        snprintf(path, sizeof path, "/dev/nvidia%u", device);
        bool allowed = access(path, R_OK | W_OK) == 0;
        present += allowed || errno == EPERM || errno == EACCES;
        if (allowed && visible < WIDTH_GPU)
            set_known(context, SLOT_GPU_DEVICE + visible, device);
        visible += allowed;
    }
    if (present > 0) {
        set_known(context, SLOT_NODE_GPUS, present);
        set_known(context, SLOT_VISIBLE_GPUS, visible);
    }
}

void grant_read(struct record *context)
{
    if (getenv("PBS_JOBID") && !getenv("SLURMD_NODENAME"))
        read_pbs(context);
    else
        read_slurm(context);
    read_cpus(context);
    judge_exclusive(context);
    read_devices(context);
}
