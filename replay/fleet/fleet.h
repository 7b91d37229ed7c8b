/* Jobs clustered by their features, and ranked by efficiency within each cluster. */
#ifndef EARVIZ_FLEET_H
#define EARVIZ_FLEET_H

#include "replay/fleet/cluster/hdbscan.h"
#include "replay/fleet/ranking.h"

/* Sums over some jobs. */
struct fleet_sums {
    size_t jobs, ranked, implausible;
    double energy_j, ranked_energy_j, saving_j;
    double ranked_io_s, saving_s; /* where the measure is I/O */
};

struct cluster {
    int32_t id;
    const uint32_t *members; /* sums.jobs of them */
    struct fleet_sums sums;
    char *description;
    struct ranking ranking;
};

struct fleet_user {
    const char *name;
    struct fleet_sums sums;
};

struct fleet_settings {
    struct hdbscan_settings hdbscan;
    double alike_distance; /* see cluster/alike.h */
    double display_share;  /* of the jobs: smaller branches are pruned from `tree` */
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
    double unmeasured_saving_j;      /* the part of the saving that rests on energies of a lesser quality */
    size_t unranked[UNRANKED_COUNT]; /* the jobs, by why */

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

/* That of the fleet's jobs and of those that were left out. */
double fleet_all_energy_j(const struct fleet *fleet);

/* The measure of a job's efficiency, ranked or not. MEASURE_NONE if it cannot be compared with any job. */
enum efficiency_measure fleet_measure(const struct fleet *fleet, size_t job);

/* The mean of some jobs' access_shares, NaN for a direction that none has. False if none has any. */
bool fleet_access_shares(const struct fleet *fleet, const uint32_t *jobs, size_t count,
                         double shares[ACCESS_BINS]);

#endif
