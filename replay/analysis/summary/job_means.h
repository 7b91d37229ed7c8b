/* What a job's steps say together: the means of their metrics, and which of them did the work. */
#ifndef EARVIZ_JOB_MEANS_H
#define EARVIZ_JOB_MEANS_H

#include "replay/analysis/summary/summary.h"

/* All do, except a batch or interactive step that used less energy of its own than the steps in it. */
bool step_did_work(const struct summary *summary, const struct step_summary *step);

/* Gives the job `policies`, est_*, phase_* and each metric's mean, from the steps that did work. */
void job_means_add_facts(struct summary *summary);

#endif
