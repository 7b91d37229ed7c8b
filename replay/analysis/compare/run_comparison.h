/* Any number of runs, grouped into settings, and the best of those. */
#ifndef EARVIZ_RUN_COMPARISON_H
#define EARVIZ_RUN_COMPARISON_H

#include "replay/analysis/compare/compared_runs.h"

struct spread {
    double mean, min, max;
    double deviation; /* the sample's standard deviation; NaN for one run */
};

/* The runs of one setting. */
struct repeats {
    const struct run_setting *setting;
    struct compared_run **runs;
    size_t count;
    char *label, *srun_options;
    struct spread figures[RUN_FIGURES];
    const struct compared_run *weakest; /* its quality is the setting's */
    bool ranked;                        /* its energy is known well enough to be the best */
    bool best_trade_off;                /* it is ranked, and no other that is is both faster and cheaper */
};

enum goal { GOAL_ENERGY, GOAL_ENERGY_DELAY, GOAL_WITHIN_SLOWDOWN, GOAL_COUNT };

struct run_comparison {
    struct compared_runs runs;
    struct compared_run **sorted; /* those that are compared, by setting */
    ARRAY(struct repeats) settings;
    unsigned varied; /* a bit for each factor */
    double max_slowdown_pct;
    double noise[RUN_FIGURES];     /* the largest deviation of a ranked setting, as a share; or NaN */
    const struct repeats *fastest; /* ranked or not */
    const struct repeats *best[GOAL_COUNT]; /* NULL where no ranked setting qualifies */
};

/* Takes over runs that have been chosen. There are no settings if all were set aside. */
void run_comparison_open(struct run_comparison *comparison, struct compared_runs runs,
                         double max_slowdown_pct);
void run_comparison_close(struct run_comparison *comparison);

/* What the goal wants least of. */
enum run_figure goal_figure(enum goal goal);

/* Whether the setting is fast enough for the goal. */
bool run_comparison_allows(const struct run_comparison *comparison, const struct repeats *setting,
                           enum goal goal);

/* Whether it differs from the goal's best by no more than the spread of the repeats. */
bool run_comparison_is_tie(const struct run_comparison *comparison, const struct repeats *setting,
                           enum goal goal);

/* By what share its mean is above that of `base`; NaN if that is NULL. */
double repeats_excess(const struct repeats *setting, const struct repeats *base, enum run_figure kind);

#endif
