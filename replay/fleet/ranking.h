/* Ranks the jobs of a cluster, by a measure that means something there and among figures of like quality. */
#ifndef EARVIZ_RANKING_H
#define EARVIZ_RANKING_H

#include "replay/fleet/fleet_jobs.h"

/* Why a job has no rank. Where several reasons apply, the first is given. */
enum unranked {
    UNRANKED_NOT,
    UNRANKED_IMPLAUSIBLE,
    UNRANKED_LITTLE_IO,
    UNRANKED_LITTLE_ARITHMETIC,
    UNRANKED_NO_ENERGY,
    UNRANKED_SHARED_NODE,
    UNRANKED_INCOMPLETE,
    UNRANKED_SHARE,
    UNRANKED_NOISE,
    UNRANKED_OTHER_WORK,
    UNRANKED_OTHER_QUALITY,
    UNRANKED_OTHER_POWER,
    UNRANKED_FEW,
    UNRANKED_COUNT
};

extern const struct unranked_term {
    const char *code;
    const char *one;  /* words that follow "it" */
    const char *many; /* words that follow a number of jobs */
} unranked_terms[UNRANKED_COUNT];

/* A job's cluster and its rank there. The numbers are NaN, and the rank is 0, unless it is ranked. */
struct placement {
    int32_t cluster;
    enum unranked unranked;
    uint32_t rank;     /* 1 is the most efficient; equals share a rank */
    double efficiency; /* by the cluster's measure */
    double percentile; /* the share of the others that it beats, with equals counting half, in percent */
    double saving_j;   /* if it did its work at the cluster's median efficiency */
    double saving_s;   /* the same in I/O time, where the measure is I/O */
};

/* What the ranked jobs of a cluster have in common. */
struct ranking {
    enum efficiency_measure measure; /* MEASURE_NONE if no job is ranked */
    enum energy_quality quality;
    double median;
    enum unranked unranked; /* if no job is ranked, the commonest reason */
};

/* Why a job cannot be compared with a measured one, or UNRANKED_NOT. */
enum unranked ranking_obstacle(const struct fleet_jobs *fleet_jobs, size_t index);

/* A placement without a rank yet. */
struct placement ranking_begin(const struct fleet_jobs *fleet_jobs, size_t job, int32_t cluster);

/* Completes the placements of a cluster's members. */
struct ranking ranking_of(const struct fleet_jobs *fleet_jobs, const uint32_t *members, size_t count,
                          struct placement *placements);

#endif
