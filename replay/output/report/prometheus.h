/* The latest values of a job in Prometheus' text format. docs/dashboard.md lists the series. */
#ifndef EARVIZ_PROMETHEUS_H
#define EARVIZ_PROMETHEUS_H

#include "replay/analysis/bins/grid.h"
#include "replay/analysis/summary/summary.h"

#define PROMETHEUS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Appends the last sample of each track. `tracks` is NULL before the first record. */
void prometheus_write(struct buffer *text, const struct grid_tracks *tracks, const struct measure *measures,
                      size_t measure_count);

/* Appends the energy and the number of findings of each step. */
void prometheus_write_totals(struct buffer *text, const struct summary *summary);

#endif
