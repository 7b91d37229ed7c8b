/* Lines over time, in milliseconds since a start, from the ledger and from grids. */
#ifndef EARVIZ_TIME_PLOTS_H
#define EARVIZ_TIME_PLOTS_H

#include "replay/analysis/bins/total_power.h"
#include "replay/output/plot/plot.h"

/* No line needs more. */
enum { TIME_PLOT_BINS = 600 };

/* The power of all nodes together. */
void time_plots_add_power(struct plot_series *series, const struct power_curve *curve, int64_t zero_ms);

/* The same from its own start, for a step or with NULL a job, in a pass of its own. */
void time_plots_read_power(struct plot_series *series, const struct job *job, const struct step *step,
                           struct pass_settings settings);

/* The energy used so far. */
void time_plots_add_energy(struct plot_series *series, const struct power_curve *curve, int64_t zero_ms);

/* The means of a band's cells or of the grid's strip; with their extremes if the series has a band. */
void time_plots_add_cells(struct plot_series *series, const struct grid *grid, const struct grid_cell *cells,
                          int64_t zero_ms);

#endif
