/* The latest power and values of a job, as the ledger has them. Only the last few samples are read. */
#ifndef EARVIZ_LATEST_H
#define EARVIZ_LATEST_H

#include "replay/analysis/ledger/energy.h"
#include "replay/analysis/live/job_status.h"
#include "replay/analysis/thresholds.h"

/* All zero bytes are one that has not been computed. */
struct latest_power {
    double power_w;              /* of the reporting nodes; NaN if none has any */
    enum energy_quality quality; /* a node that is quiet or has no power makes it a lower bound */
    double *nodes_w;             /* for each of the job's nodes, or NaN */
};

/* Replaces *power. */
void latest_power_compute(struct latest_power *power, const struct job *job, const struct job_status *status,
                          const struct thresholds *thresholds);
void latest_power_destroy(struct latest_power *power);

/* When the lane's last sample was reported. It must have one. */
int64_t latest_sample_ms(const struct lane *lane);

/* The values of that sample as a pass gives them, or NaN. */
void latest_values_read(const struct job *job, const struct lane *lane, const struct thresholds *thresholds,
                        const uint16_t *slots, size_t count, double *values);

#endif
