/* What is typical of a group of a fleet's jobs, in numbers and in words. */
#ifndef EARVIZ_PROFILE_H
#define EARVIZ_PROFILE_H

#include "replay/fleet/fleet.h"

/* Of one feature, over the jobs that have it. The statistics are NaN if at most half of them do. */
struct profile {
    double share;           /* of the jobs that have it */
    double median;          /* in the feature's own unit */
    double mean, deviation; /* of its coordinates */
};

struct profile profile_of(const struct fleet *fleet, size_t feature, const uint32_t *jobs, size_t count);

/* Sorts the values, of which there is at least one. */
double profile_median(double *values, size_t count);

/* A profile of the whole fleet for each axis, however few jobs have it, for free(). */
struct profile *profile_norms(const struct fleet *fleet);

/* What sets the jobs apart most: "Long runs (17 h), busy GPUs (91%)". For free(). */
char *profile_describe(const struct fleet *fleet, const struct profile *norms, const uint32_t *jobs,
                       size_t count);

#endif
