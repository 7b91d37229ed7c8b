/* A fleet as text for the terminal. */
#ifndef EARVIZ_FLEET_TEXT_H
#define EARVIZ_FLEET_TEXT_H

#include "replay/fleet/job_comparison.h"

/* The comparisons if there are any, and else the rankings. */
void fleet_write_text(const struct fleet_report *report, FILE *stream);

/* Appends sentences on a job's cluster, rank and possible saving. */
void fleet_describe_job(const struct fleet *fleet, const struct job_comparison *comparison,
                        struct texts *sentences);

#endif
