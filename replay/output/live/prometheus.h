/* Followed jobs in Prometheus' text format. docs/live.md lists the series. */
#ifndef EARVIZ_PROMETHEUS_H
#define EARVIZ_PROMETHEUS_H

#include "replay/analysis/bins/grid.h"
#include "replay/analysis/live/latest.h"
#include "replay/analysis/summary/summary.h"

#define PROMETHEUS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* These append whole families of series. */
void prometheus_write_node_count(struct buffer *text, size_t count);

/* The job's state, nodes and power. */
void prometheus_write_status(struct buffer *text, const struct job *job, const struct job_status *status,
                             const struct latest_power *power);

/* The last sample of each track. */
void prometheus_write_samples(struct buffer *text, const struct grid_tracks *tracks,
                              const struct job_status *status, const struct thresholds *thresholds,
                              const struct measure *measures, size_t measure_count);

/* The energy and the number of findings of the job and of each step. */
void prometheus_write_totals(struct buffer *text, const struct summary *summary);

/* Appends the texts of several jobs, with each family once as the format demands. */
void prometheus_merge(struct buffer *text, const char *const *texts, size_t count);

#endif
