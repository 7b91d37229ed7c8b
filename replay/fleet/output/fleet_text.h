/* A fleet as text for the terminal. */
#ifndef EARVIZ_FLEET_TEXT_H
#define EARVIZ_FLEET_TEXT_H

#include "replay/fleet/job_comparison.h"

/* The comparisons if there are any, and else the rankings. */
void fleet_write_text(const struct fleet_report *report, FILE *stream);

/* Appends sentences on a job's cluster, rank and possible saving. */
void fleet_describe_job(const struct fleet *fleet, const struct job_comparison *comparison,
                        struct texts *sentences);

struct phrase fleet_energy_phrase(double energy_j);

/* "2.25 GFLOPS/W", or why the job has no efficiency to compare: "(shared-node)". */
struct phrase fleet_efficiency_phrase(const struct fleet *fleet, size_t job);

#endif
