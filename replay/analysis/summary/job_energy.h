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

/* Adds the keys of time, energy and power of a step, or with NULL of the job. */
void job_energy_add_facts(struct job_energy *energy, const struct step *step, struct facts *facts);

#endif
