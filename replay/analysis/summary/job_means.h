/* What a job's steps say together: the means of their metrics, and which of them did the work. */
#ifndef EARVIZ_JOB_MEANS_H
#define EARVIZ_JOB_MEANS_H

#include "replay/analysis/summary/step_summary.h"

/* All do, except a batch or interactive step that used less energy of its own than the steps in it. */
bool step_did_work(const struct step_summary *step, const struct facts *job_facts);

/* Gives the job `policies`, est_*, phase_* and each metric's mean, from the steps that did work. */
void job_means_add_facts(const struct step_summary *steps, size_t count, struct facts *job_facts);

#endif
