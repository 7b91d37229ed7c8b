/* The job steps of a fleet, and which of them are left out. */
#ifndef EARVIZ_FLEET_JOBS_H
#define EARVIZ_FLEET_JOBS_H

#include "replay/base/hash_table.h"
#include "replay/fleet/feature.h"
#include "replay/fleet/job/measures.h"
#include "replay/fleet/job/plausibility.h"
#include "replay/model/selection.h"

extern const struct term omission_terms[OMISSION_COUNT];

struct fleet_jobs_settings {
    const struct feature_set *set;
    const struct texts *users, *name_patterns; /* empty for all */
    const struct plausibility *plausibility;
    struct measure_settings measures;
    unsigned min_nodes, max_nodes; /* 0 for no bound */
    double after_s, until_s;       /* bounds on the step's end; infinite for none */
    double min_duration_s;
    double max_lacking_share; /* a feature that more of the jobs lack is dropped */
};

struct tally {
    size_t jobs;
    double energy_j; /* of those that have one */
};

/* Set the settings and leave the rest zero to begin. */
struct fleet_jobs {
    struct fleet_jobs_settings settings;
    ARRAY(struct fleet_job) jobs;
    struct hash_table texts; /* one copy of each text of the jobs */

    /* Set by fleet_jobs_finish, which puts the `kept` jobs first, by id and step. */
    size_t kept;
    struct tally omitted[OMISSION_COUNT];  /* repeats have no energy of their own */
    struct tally left_out;                 /* the selected jobs among these */
    struct tally qualities[QUALITY_COUNT]; /* the selected jobs that have an energy, kept or not */
    size_t older_rows;                     /* those of them that do not state its quality */
    size_t *lacking;                       /* for each feature, the jobs without it */
    bool *usable;                          /* for each feature, whether it is kept */
};

void fleet_jobs_destroy(struct fleet_jobs *fleet_jobs);

/* Appends the keys that fleet_jobs_add reads, some of them twice. */
void fleet_jobs_keys(const struct fleet_jobs *fleet_jobs, struct texts *keys);

/* Takes a summary row, which has job_id. */
void fleet_jobs_add(struct fleet_jobs *fleet_jobs, const struct facts *row);

/* Orders the jobs, and decides which features and jobs stay. */
void fleet_jobs_finish(struct fleet_jobs *fleet_jobs);

static inline const struct feature *fleet_jobs_feature(const struct fleet_jobs *fleet_jobs, size_t index)
{
    return &fleet_jobs->settings.set->features.items[index];
}

/* Whether the feature counts in the distance between jobs. Known after fleet_jobs_finish. */
bool fleet_jobs_is_axis(const struct fleet_jobs *fleet_jobs, size_t feature);

/* Numbers the users and job names in the order of their first jobs, and forgets the accounts. */
void fleet_jobs_anonymize(struct fleet_jobs *fleet_jobs);

bool fleet_job_matches(const struct fleet_job *job, const struct job_spec *spec);

/* "1234.0", "1234.batch". */
struct phrase fleet_job_name(const struct fleet_job *job);

#endif
