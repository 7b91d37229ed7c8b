/* What a window of time leaves of a job or step, so that no figure of the whole run passes for the window's.
 */
#ifndef EARVIZ_JOB_PART_H
#define EARVIZ_JOB_PART_H

#include "replay/model/job/job.h"

/* Whether the window cuts any of the lanes. */
bool job_part_cuts_time(const struct group *group);

/* Whether it cuts an application record that stands in for loops, among a step's lanes on one node. */
bool job_part_cuts_record(struct lane *const *lanes, size_t count);

/* The loop records that were reported in the window. Those of adjacent windows add up. */
uint64_t job_part_count_loops(const struct group *group);

/* The job's runs that the group reaches into. */
size_t job_part_count_runs(const struct job *job, const struct group *group);

#endif
