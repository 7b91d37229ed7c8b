/* What a user can vary between runs: how to tell it from the records, name it and ask Slurm for it. */
#ifndef EARVIZ_RUN_SETTING_H
#define EARVIZ_RUN_SETTING_H

#include "replay/analysis/summary/summary.h"

/* In the order in which settings are sorted and labelled. */
enum factor {
    FACTOR_NAME,
    FACTOR_NODES,
    FACTOR_GPUS,
    FACTOR_POLICY,
    FACTOR_THRESHOLD,
    FACTOR_CLOCK,
    FACTOR_GPU_CLOCK,
    FACTOR_COUNT
};

#define FACTOR_BIT(name) (1U << FACTOR_##name)

/* Its texts last as long as the job's view. */
struct run_setting {
    const char *name, *policy;    /* "" where unknown */
    double numbers[FACTOR_COUNT]; /* of the other factors, with clocks in kHz; 0 where unknown */
    unsigned measured;            /* a bit for each clock that was measured, as no record says what was set */
    bool without_earl;
};

struct run_setting run_setting_of_step(const struct step_summary *step);

/* Orders settings by the factors that have a bit in `factors`. */
int run_setting_compare(const struct run_setting *a, const struct run_setting *b, unsigned factors);

/* A bit for each factor in which they differ. */
unsigned run_setting_differences(const struct run_setting *a, const struct run_setting *b);

/* Gives measured clocks that are nearly the same one value, so that repeats have equal settings. */
void run_settings_align_clocks(struct run_setting *const *settings, size_t count);

/* EAR lists turbo as 1 MHz above the nominal clock. */
bool run_setting_is_turbo(const struct run_setting *setting);

/* Those factors in words, for free(): "min_energy 0.05, 2.4 GHz". */
NEVER_NULL char *run_setting_label(const struct run_setting *setting, unsigned factors);

/* Options of srun, quoted for a shell, for free(). Nodes and GPUs are named only if they were `varied`. */
NEVER_NULL char *run_setting_srun_options(const struct run_setting *setting, unsigned varied);

#endif
