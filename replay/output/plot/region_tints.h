/* A job's regions as tints behind the lines of plots over time. */
#ifndef EARVIZ_REGION_TINTS_H
#define EARVIZ_REGION_TINTS_H

#include "replay/model/job/job.h"
#include "replay/output/plot/plot_figure.h"

/* Tints each of the figure's plots, if the job has regions. The last plot's legend names them. */
void region_tints_add(struct plot_figure *figure, const struct job *job);

#endif
