/* What is typical of a group of a fleet's jobs, in numbers and in words. */
#ifndef EARVIZ_PROFILE_H
#define EARVIZ_PROFILE_H

#include "replay/fleet/fleet_jobs.h"

/* Of one feature, over the jobs that have it. The statistics are NaN if at most half of them do. */
struct profile {
    double share;           /* of the jobs that have it */
    double median;          /* in the feature's own unit */
    double mean, deviation; /* of its coordinates */
};

struct profile profile_of(const struct fleet_jobs *fleet_jobs, size_t feature, const uint32_t *jobs,
                          size_t count);

/* A profile of each feature over all kept `jobs`, however few have it. For free(). */
struct profile *profile_features(const struct fleet_jobs *fleet_jobs, const uint32_t *jobs);

/* How the jobs differ most from those profiles: "Long runs (17 h), busy GPUs (91%)". For free(). */
char *profile_describe(const struct fleet_jobs *fleet_jobs, const struct profile *overall,
                       const uint32_t *jobs, size_t count);

#endif
