/* Jobs clustered by their features, and ranked by energy efficiency within each cluster. */
#ifndef EARVIZ_FLEET_H
#define EARVIZ_FLEET_H

#include "replay/fleet/cluster/hdbscan.h"
#include "replay/fleet/fleet_jobs.h"

/* A cluster with fewer comparable jobs is not ranked, because their median would mean little. */
enum { FLEET_LEAST_RANKED = 3 };

/* A job's cluster and its rank there. The numbers are NaN, and the rank is 0, unless it is ranked. */
struct placement {
    int32_t cluster;
    uint32_t rank;     /* 1 is the most efficient; equals share a rank */
    double efficiency; /* of the cluster's efficiency_kind */
    double percentile; /* the share of the others that it beats, with equals counting half, in percent */
    double saving_j;   /* if it did its work at the cluster's median efficiency */
};

/* Sums over some jobs. */
struct fleet_sums {
    size_t jobs, ranked, implausible;
    double energy_j, ranked_energy_j, saving_j;
};

struct cluster {
    int32_t id;
    const uint32_t *members; /* sums.jobs of them */
    struct fleet_sums sums;
    char *description;
    enum efficiency_kind efficiency_kind;
    double median_efficiency; /* NaN if no job is ranked */
};

struct fleet_user {
    const char *name;
    struct fleet_sums sums;
};

struct fleet_settings {
    struct hdbscan_settings hdbscan;
    double display_share; /* of the jobs: smaller branches are pruned from `tree` */
};

/* A job is named by its index in `fleet_jobs`, which must outlast the fleet. */
struct fleet {
    const struct fleet_jobs *fleet_jobs;
    const struct fleet_job *jobs;
    size_t job_count;
    struct fleet_settings settings;

    ARRAY(size_t) axes;  /* the features in the distance, by their place in the set */
    double *coordinates; /* axes.count for each job */
    struct placement *placements;
    struct fleet_sums total;

    struct cluster *clusters; /* by id */
    size_t cluster_count;
    uint32_t *members;
    const struct cluster **cluster_ranking; /* by falling saving, as are the users */
    ARRAY(struct fleet_user) users;

    struct clustering tree;
    struct texts branch_descriptions;
};

/* Needs at least one kept job. False, with nothing to destroy, if no feature is left for the distance. */
MUST_CHECK bool fleet_compute(struct fleet *fleet, const struct fleet_jobs *fleet_jobs,
                              const struct fleet_settings *settings);
void fleet_destroy(struct fleet *fleet);

/* The kind of efficiency shown for a job: its cluster's if it is ranked, else the one its records allow. */
enum efficiency_kind fleet_efficiency_kind(const struct fleet *fleet, size_t job);

/* Why a job has no rank, as words that follow "it". NULL if it has one. */
const char *fleet_why_unranked(const struct fleet *fleet, size_t job);

#endif
