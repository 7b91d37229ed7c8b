/* The job steps of a fleet: the little that is kept of each summary row, and why some are left out. */
#ifndef EARVIZ_FLEET_JOBS_H
#define EARVIZ_FLEET_JOBS_H

#include "replay/base/hash_table.h"
#include "replay/fleet/feature.h"
#include "replay/model/selection.h"

/* Why a job is left out. Where several reasons apply, the first is given. */
enum omission {
    OMITTED_NOT,
    OMITTED_REPEAT,
    OMITTED_PERIOD,
    OMITTED_USER,
    OMITTED_NAME,
    OMITTED_SIZE,
    OMITTED_SHORT,
    OMITTED_UNMEASURED,
    OMITTED_ENCLOSING,
    OMITTED_IMPLAUSIBLE,
    OMITTED_LACKING,
    OMISSION_COUNT
};

/* What efficiency means. A job whose GPUs count no operations can only be judged by how busy they were. */
enum efficiency_kind { EFFICIENCY_FLOPS, EFFICIENCY_GPU_USE, EFFICIENCY_KIND_COUNT };

/* What a job's energy includes. */
enum energy_basis { ENERGY_OF_NODE, ENERGY_OF_PARTS, ENERGY_WITHOUT_CPUS, ENERGY_BASIS_COUNT };

enum power_part { PART_PACKAGE, PART_DRAM, PART_GPU, PART_REST, PART_COUNT };

/* A name for programs, and its words for people. */
struct term {
    const char *code, *text;
};

extern const struct term omission_terms[OMISSION_COUNT];
extern const struct term efficiency_terms[EFFICIENCY_KIND_COUNT];
extern const enum key part_keys[PART_COUNT]; /* the rest is the node's energy less the other parts */

/* Numbers are NaN where unknown. Equal texts are the same pointer, and are printable. */
struct fleet_job {
    uint64_t id;
    uint32_t step;
    size_t read_order;
    double array_job, array_task, start_s, end_s, nodes;
    const char *user, *account, *name, *policy;
    double *values; /* one for each feature of the set */
    enum omission omission;

    const char *implausible; /* a key whose value cannot be true, or NULL. The energies are then unknown */
    const char *flaw;        /* the same in words, such as "package power over 1.20 kW" */
    double energy_j, part_energy_j[PART_COUNT], efficiencies[EFFICIENCY_KIND_COUNT];
    enum energy_basis basis;
    bool uncounted_gpu_work;
};

struct fleet_jobs_settings {
    const struct feature_set *set;
    const struct texts *users, *name_patterns; /* empty for all */
    const struct facts *limits;                /* the largest plausible value of some keys */
    unsigned min_nodes, max_nodes;             /* 0 for no bound */
    double after_s, until_s;                   /* bounds on the step's end; infinite for none */
    double min_duration_s;
    double min_node_power_w;  /* less is implausible */
    double max_lacking_share; /* a feature that more of the jobs lack is dropped */
};

/* Set the settings and leave the rest zero to begin. */
struct fleet_jobs {
    struct fleet_jobs_settings settings;
    ARRAY(struct fleet_job) jobs;
    struct hash_table texts; /* one copy of each text of the jobs */

    /* Set by fleet_jobs_finish, which puts the `kept` jobs first, by id and step. */
    size_t kept, omitted[OMISSION_COUNT];
    size_t *lacking; /* for each feature, the jobs without it */
    bool *usable;    /* for each feature, whether it is kept */
};

void fleet_jobs_destroy(struct fleet_jobs *fleet_jobs);

/* Appends the keys that fleet_jobs_add reads, some of them twice. */
void fleet_jobs_keys(const struct fleet_jobs *fleet_jobs, struct texts *keys);

/* Takes a summary row, which has job_id. Where a step comes twice, the first counts. */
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
