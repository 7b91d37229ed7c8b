/* The plots of a comparison. A point's item is one more than its setting's index. */
#ifndef EARVIZ_SETTINGS_PLOTS_H
#define EARVIZ_SETTINGS_PLOTS_H

#include "replay/analysis/compare/advice.h"
#include "replay/analysis/pass/pass.h"
#include "replay/output/plot/plot_figure.h"

/*
 * Energy against time; time, power and energy against what was varied; and the power over time of the runs
 * that have loops, which it reads. The figure borrows from the comparison.
 */
void settings_plots_add(struct plot_figure *figure, const struct run_comparison *comparison,
                        struct pass_settings pass_settings);

#endif
