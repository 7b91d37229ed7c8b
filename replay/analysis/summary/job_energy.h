/* A job's energy and power, and each of its steps', as sums over the ledger. */
#ifndef EARVIZ_JOB_ENERGY_H
#define EARVIZ_JOB_ENERGY_H

#include "replay/analysis/ledger/energy.h"
#include "replay/analysis/ledger/power_series.h"
#include "replay/analysis/pass/pass.h"

struct group_energy {
    struct energy energy;
    struct energy recorded; /* by the application records alone; of steps only */
    struct power_series series;
    double node_peak_w;
};

struct job_energy {
    const struct job *job;
    struct group_energy whole;
    struct group_energy *steps;
};

/* It is filled when the pass has run, which must be over all the job's lanes. */
void job_energy_add_to_pass(struct job_energy *energy, struct pass *pass);
void job_energy_destroy(struct job_energy *energy);

/* The time that the energy of a step should cover, or with NULL that of the job. */
struct energy_extent job_energy_extent(const struct job_energy *energy, const struct step *step);

/* What a sum of all the job's selected lanes is made of. */
enum energy_scope job_energy_scope(const struct job *job);

/* One of the job's holdings, widened as its extent is by what `energy`, the job's, covers. */
struct holding job_energy_holding(const struct job *job, const struct energy *energy, size_t index);

/* Adds the node time of other jobs, but not their duration. All zero bytes are that of no job. */
void job_energy_merge_extents(struct energy_extent *extent, const struct energy_extent *other);

/* Adds power_peak_w to a row that has its mean power. The peak is at least `least_w`. */
void job_energy_add_peak(struct power_series *series, double least_w, struct facts *facts);

/* Adds the keys of time, energy and power of a step, or with NULL of the job. */
void job_energy_add_facts(struct job_energy *energy, const struct step *step, struct facts *facts);

#endif
