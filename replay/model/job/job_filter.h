/* --user and --name. They choose among the jobs of a view, so that the others still count as neighbours. */
#ifndef EARVIZ_JOB_FILTER_H
#define EARVIZ_JOB_FILTER_H

#include "common/error.h"
#include "replay/base/text.h"
#include "replay/model/job/job.h"

/* A list that is NULL or empty takes all. */
struct job_filter {
    const struct texts *users, *name_patterns;
};

/* Any step or program of the job may have the name. */
bool job_filter_takes(const struct job_filter *filter, const struct job *job);

/* Says that no job is left, and returns false. */
bool job_filter_refuse(const struct job_filter *filter, struct error *error);

#endif
