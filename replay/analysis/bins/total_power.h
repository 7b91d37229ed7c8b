/* The power of a whole job or step over time: the sum of its ledger entries, in bins. */
#ifndef EARVIZ_TOTAL_POWER_H
#define EARVIZ_TOTAL_POWER_H

#include "replay/analysis/bins/grid.h"
#include "replay/analysis/ledger/power_series.h"
#include "replay/analysis/pass/pass.h"

/*
 * All three are NaN where no entry has power. The mean times the bin's length is its energy. It can pass the
 * extremes, which leave out what EAR's whole seconds only make seem to overlap.
 */
struct power_bin {
    double mean_w, min_w, max_w;
};

struct power_curve {
    const struct step *step; /* NULL: all */
    int64_t from_ms, to_ms;
    int64_t bin_ms; /* whole seconds; the last bin ends at to_ms */
    size_t bin_count;
    struct power_bin *bins;     /* set by the pass */
    struct power_series series; /* while the pass runs */
};

/* All zero bytes are one without curves. */
struct total_power {
    const struct job *job;
    ARRAY(struct power_curve) curves;
    size_t *curve_of_step; /* by step, and last for all steps: one more than the curve's index, or 0 */
};

/* Plans the curve of a step or of all, with at most window.columns bins. An empty window gives none. */
void total_power_add_curve(struct total_power *power, const struct job *job, const struct step *step,
                           struct grid_window window);

/* Has the pass fill the curves. `power` must stay in place until it has run. */
void total_power_add_to_pass(struct pass *pass, struct total_power *power);
void total_power_destroy(struct total_power *power);

#endif
