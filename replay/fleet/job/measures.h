/* A job's energy, how well that is known, and the measures by which it can be ranked. */
#ifndef EARVIZ_MEASURES_H
#define EARVIZ_MEASURES_H

#include "replay/fleet/job/fleet_job.h"

extern const struct term measure_terms[MEASURE_COUNT + 1]; /* the text is the unit */
extern const enum key part_keys[PART_COUNT];               /* the rest is the node's energy less the others */

struct measure_settings {
    bool by_io; /* instead of by energy */

    /* With less work than this, a measure says nothing of a job. */
    double min_gflops; /* per node */
    double min_gpu_util, min_io_bytes;
};

/* Appends the keys that measures_take reads. */
void measures_keys(const struct measure_settings *settings, struct texts *keys);

void measures_take(struct fleet_job *job, const struct facts *row, const struct measure_settings *settings);

/* Multiplies the job's energy and its parts. NaN makes them unknown. */
void measures_scale_energy(struct fleet_job *job, double factor);

/* The first measure for which the job does enough work. */
enum efficiency_measure measures_own(const struct fleet_job *job);

/* NaN for what is not a finite amount. */
double row_amount(const struct facts *row, enum key key);

#endif
